import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import type { CallPlan } from '../rules/budget/ceilings.js';
import { NO_SPEND } from '../rules/budget/ledger.js';
import { type ModelOutcome, UNBILLED } from '../rules/run/protocol.js';

/** Release 0.1 charged an activity that ended with no outcome its worst case, unless it said that it cost nothing. */
export function outcomeOfFailure(plan: CallPlan, failure: unknown): ModelOutcome {
  const cause = failure instanceof ActivityFailure ? failure.cause : failure;
  if (cause instanceof ApplicationFailure && cause.type === UNBILLED) {
    const gaveUp = failure instanceof ActivityFailure && failure.retryState === 'MAXIMUM_ATTEMPTS_REACHED';
    return { kind: gaveUp ? 'rejected' : 'lost', detail: cause.message, spend: NO_SPEND };
  }
  return { kind: 'lost', detail: 'The call was interrupted.', spend: plan.worst };
}
