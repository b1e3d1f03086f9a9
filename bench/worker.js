// A worker process: `node worker.js dogged|baseline TASK_QUEUE`. It answers any message with its peak memory.
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { sliceOf } from './workload.js';

const [kind, taskQueue] = process.argv.slice(2);
Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: 'ERROR', forward: {} } },
});

async function dogged() {
  const [{ createWorker, defineTool }, { z }] = await Promise.all([import('../dist/worker.js'), import('zod')]);
  const schema = z.object({ n: z.number(), chars: z.number() });
  const run = ({ n, chars }) => sliceOf(n, chars);
  return createWorker({
    taskQueue,
    tools: [defineTool({ name: 'slice', description: 'Gives source code.', schema, run })],
  });
}

async function baseline() {
  return Worker.create({
    connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
    taskQueue,
    workflowBundle: { codePath: process.env.BASELINE_BUNDLE },
    activities: {
      nothing: async () => {},
      decide: async (messages) => ({ role: 'assistant', n: messages.length }),
      slice: async (n) => sliceOf(n),
    },
  });
}

const worker = await { dogged, baseline }[kind]();
process.on('message', () => process.send({ peakMiB: process.resourceUsage().maxRSS / 1024 }));
process.on('disconnect', () => process.exit());
process.send('ready');
await worker.run();
