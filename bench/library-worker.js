// `node library-worker.js TASK_QUEUE` is a user's own worker process, with no V8 flag.
import { createWorker } from '../dist/worker.js';
import tools from './tools.js';

const worker = await createWorker({ tools, taskQueue: process.argv[2] });
console.log('ready');
await worker.run();
