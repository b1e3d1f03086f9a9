// A worker process for the demo to kill. It knows only the scripted model, and ends when the demo does.
import { createClient } from '../../models/providers/anthropic/index.js';
import { describeFailure } from '../failure.js';
import { quietWorker } from '../hosting.js';

const [taskQueue = '', root, baseURL, apiKey] = process.argv.slice(2);

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
try {
  const worker = await quietWorker({ root, anthropic: createClient({ baseURL, apiKey }) }, taskQueue);
  await worker.run();
} catch (error) {
  process.send?.(describeFailure(error));
}
