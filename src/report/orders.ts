import type { PendingOrder } from '../schema/result.js';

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
