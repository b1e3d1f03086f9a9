import { defaultPayloadConverter, type Payload, type WorkflowInterceptors } from '@temporalio/workflow';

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
        for (const { signalWorkflow: signal } of input.activation.jobs ?? []) {
          if (signal && (signal.signalName?.startsWith('__') || !(signal.input ?? []).every(isReadable))) {
            Object.assign(signal, { signalName: 'unreadable', input: [] });
          }
        }
        next(input);
      },
    },
  ],
});
