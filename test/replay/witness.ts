// A workflow interceptor. Temporal's replay compares the order of commands, and this adds what was in them.
import { proxySinks } from '@temporalio/workflow';

const { witness } = proxySinks();

export const interceptors = () => ({
  inbound: [
    {
      async execute(input, next) {
        const result = await next(input);
        witness.saw(JSON.stringify(result));
        return result;
      },
    },
  ],
  outbound: [
    {
      scheduleActivity(input, next) {
        witness.saw(JSON.stringify(input.args[0]));
        return next(input);
      },
    },
  ],
});
