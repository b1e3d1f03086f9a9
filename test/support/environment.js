// Jest loads this once in each of its processes, so what it holds outlives a test file.
import { createRequire } from 'node:module';
import { TestEnvironment } from 'jest-environment-node';

const require = createRequire(import.meta.url);
const logger = { trace() {}, warn: console.warn, error: console.error };
const idleThreads = new Map();

/**
 * Most of what a worker costs is its workflow thread, which loads the SDK and the bundle and then runs them cold. So a
 * thread that holds no workflow when its worker stops goes to the next worker with the same code and activities.
 */
async function borrowWorkflowThread(workflowBundle, { activities, isolateExecutionTimeoutMs }) {
  const { ThreadedVMWorkflowCreator } = require('@temporalio/worker/lib/workflow/threaded-vm');
  const registeredActivityNames = new Set(activities.keys());
  const key = [workflowBundle.filename, isolateExecutionTimeoutMs, ...registeredActivityNames].join();
  if (!idleThreads.has(key)) idleThreads.set(key, []);
  const idle = idleThreads.get(key);
  const settings = { workflowBundle, isolateExecutionTimeoutMs, registeredActivityNames, logger };
  const creator =
    idle.pop() ?? (await ThreadedVMWorkflowCreator.create({ ...settings, threadPoolSize: 1, reuseV8Context: true }));
  const [client] = creator.workerThreadClients;
  client.workerThread.ref();
  return {
    createWorkflow: (options) => creator.createWorkflow(options),
    async destroy() {
      if (client.workerExited || client.getActiveWorkflowCount() !== 0) return creator.destroy();
      client.workerThread.unref();
      idle.push(creator);
    },
  };
}

export default class extends TestEnvironment {
  constructor(...args) {
    super(...args);
    this.global.requireOnce = (path) => require(path);
    this.global.borrowWorkflowThread = (...wanted) => borrowWorkflowThread(...wanted);
  }
}
