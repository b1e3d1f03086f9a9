// A workflow interceptor that lets a test ask for the state which the workflow itself holds.
import { defineQuery, setHandler } from '@temporalio/workflow';

export function interceptors() {
  let state;
  return {
    inbound: [
      {
        execute(input, next) {
          state = input.args[0].state;
          setHandler(defineQuery('live state'), () => state);
          return next(input);
        },
      },
    ],
    outbound: [
      {
        async scheduleActivity(input, next) {
          const result = await next(input);
          if (input.activityType === 'prepare') state = result;
          return result;
        },
      },
    ],
  };
}
