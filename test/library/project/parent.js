// A user's workflow on a worker that has none of dogged's code.
import { executeChild, workflowInfo } from '@temporalio/workflow';

export function parent(taskQueue, question) {
  return executeChild('research', {
    workflowId: `${workflowInfo().workflowId}-child`,
    taskQueue,
    args: [{ question }],
  });
}
