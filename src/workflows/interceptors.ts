import { defaultPayloadConverter, type Payload, type WorkflowInterceptors, workflowInfo } from '@temporalio/workflow';
import { MEMORY_WORKFLOW_TYPE } from './rules/run/memory.js';
import { WORKFLOW_TYPE } from './rules/run/protocol.js';
import { SHARD_TYPE, SURVEY_TYPE } from './rules/survey/protocol.js';

function isReadable(payload: Payload): boolean {
  try {
    defaultPayloadConverter.fromPayload(payload);
    return true;
  } catch {
    return false;
  }
}

/** The SDK fails a workflow task, for ever, on a signal that it cannot decode or whose name is reserved. */
export const interceptors = (): WorkflowInterceptors => ({
  internals: [
    {
      activate(input, next) {
        // A user's own workflows may share the bundle.
        const isOurs = [WORKFLOW_TYPE, SURVEY_TYPE, SHARD_TYPE, MEMORY_WORKFLOW_TYPE].includes(
          workflowInfo().workflowType,
        );
        for (const { signalWorkflow: signal } of (isOurs && input.activation.jobs) || []) {
          if (signal && (signal.signalName?.startsWith('__') || !(signal.input ?? []).every(isReadable))) {
            Object.assign(signal, { signalName: 'unreadable', input: [] });
          }
        }
        next(input);
      },
    },
  ],
});
