import type { PendingOrder, RunSummary } from '../schema/result.js';

/** The state of an open run that has been told to stop. */
export function stoppingName({ status, reason }: Pick<RunSummary, 'status' | 'reason'>): string | undefined {
  if (status !== 'running') return undefined;
  return { cancel: 'Being cancelled', 'wrap-up': 'Wrapping up' }[reason ?? ''];
}

/** An order that is accepted and not yet carried out, as the command and the console word it. */
export function describeOrder({ order, call }: PendingOrder): string {
  return {
    steer: 'Sent. The model reads it before its next step.',
    'wrap-up': 'Wrapping up. The model reports what it has found so far.',
    cancel: 'Being cancelled. No more work is begun.',
    approve: `Call ${call} is approved, and has not run yet.`,
    deny: `Call ${call} is denied, and will not run.`,
  }[order];
}
