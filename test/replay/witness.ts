// A workflow interceptor. Temporal's replay compares the order of commands, and this adds what was in them.
import { proxySinks } from '@temporalio/workflow';

const { witness } = proxySinks();

export const interceptors = () => ({
  inbound: [
    {
      async execute(input, next) {
        const result = await next(input);
        witness.saw(JSON.stringify({ value: result }));
        return result;
      },
    },
  ],
  outbound: [
    {
      scheduleActivity(input, next) {
        if (input.args.length > 0) witness.saw(JSON.stringify({ value: input.args[0] }));
        return next(input);
      },
    },
  ],
});
