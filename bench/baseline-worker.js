// `node baseline-worker.js TASK_QUEUE` serves the floor and the textbook design.
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { sliceOf } from './workload.js';

Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: 'ERROR', forward: {} } },
});

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: process.argv[2],
  workflowBundle: { codePath: process.env.BASELINE_BUNDLE },
  activities: {
    nothing: async () => {},
    decide: async (messages) => ({ role: 'assistant', n: messages.length }),
    slice: async (n) => sliceOf(n),
  },
});
console.log('ready');
await worker.run();
