import { type Funds, planStandalone, type Standalone } from '../rules/budget/ceilings.js';
import { textOf } from '../rules/conversation/messages.js';
import { BUDGET_NOUNS } from '../rules/run/ending.js';
import { cancelAsked, type Run } from '../run.js';
import { backOff, callModel } from './model-call.js';

const PAID_TRIES = 3;
/** So that a gateway's restart does not take all the tries. */
const PAUSE_AFTER_DROP_MS = 3000;

/** Asks a model one thing outside the conversation. The run has its answer already, so a failure is only reported. */
export async function requestStandalone(
  run: Run,
  kind: 'review' | 'format',
  standalone: Standalone,
  maxTokens: number,
  kept?: Funds,
): Promise<{ text: string } | { problem: string }> {
  for (let tries = 1; !cancelAsked(run); tries++) {
    const plan = planStandalone(run.state, standalone, maxTokens, kept);
    if (typeof plan === 'string') return { problem: `The ${BUDGET_NOUNS[plan]} budget has no room for it.` };
    const outcome = await callModel(run, { kind, plan, standalone });
    if (outcome.kind === 'reply') {
      return outcome.stopReason === 'refusal' ? { problem: 'The model declined.' } : { text: textOf(outcome.content) };
    }
    if (outcome.kind !== 'lost' || tries === PAID_TRIES) return { problem: outcome.detail };
    await backOff(run, kind, { afterMs: outcome.afterMs ?? (outcome.dropped && tries * PAUSE_AFTER_DROP_MS) });
  }
  return { problem: 'The run was cancelled.' };
}
