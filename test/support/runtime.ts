import { afterAll, beforeAll } from '@jest/globals';
import { Runtime, Worker } from '@temporalio/worker';

const startThread = Worker.createWorkflowCreator.bind(Worker);
Worker.createWorkflowCreator = (bundle, options, logger) =>
  bundle.filename.endsWith('workflow-bundle.js')
    ? globalThis.borrowWorkflowThread(bundle, options)
    : startThread(bundle, options, logger);

/**
 * Installs Temporal's runtime for a test file. Call it after the file's own `afterAll`. A runtime that forwards logs
 * keeps the process alive, and ends by itself only when a connection or worker of its own is closed.
 */
export function useRuntime(options) {
  beforeAll(() => {
    Runtime.install(options);
  });
  afterAll(() => Runtime.instance().shutdown());
}
