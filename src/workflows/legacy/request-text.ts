import { workflowInfo } from '@temporalio/workflow';
import { continueAsNew } from '../lifecycle.js';
import { planCall, planWrapUp } from '../rules/budget/ceilings.js';
import { squeezedBytes } from '../rules/conversation/compaction.js';
import { blocksOf, textOf } from '../rules/conversation/messages.js';
import { isComplete } from '../rules/conversation/reply.js';
import type { Run } from '../run.js';
import { backOff, callModel, MAX_PAID_TRIES, park, stopCondition } from '../steps/model-call.js';

/** How release 0.1 asked for a summary or a wrap-up: a few tries, and any text would do. */
export async function requestText(
  run: Run,
  kind: 'compaction' | 'wrap_up',
): Promise<{ text: string; cut: boolean } | undefined> {
  const { state } = run;
  let squeezed = state.trouble.overflowed;
  // Forbidding tools loses the cache, so a summary is first only asked to call none.
  let noTools = kind === 'wrap_up';
  for (let tries = 0; tries < MAX_PAID_TRIES && !stopCondition(kind)(run); ) {
    const plan = kind === 'wrap_up' ? planWrapUp(state) : planCall(state);
    if (typeof plan === 'string') return undefined;
    const squeezeTo = squeezed ? squeezedBytes(state) : undefined;
    const outcome = await callModel(run, { kind, plan, squeezeTo, noTools: noTools || undefined });
    if (outcome.kind === 'blocked' && kind === 'compaction') {
      await park(run, kind, outcome);
      // A spend limit can last for a month, and that many probes do not fit in one history.
      if (workflowInfo().continueAsNewSuggested) await continueAsNew(run);
      continue;
    }
    tries++;
    const reply = outcome.kind === 'reply' ? outcome : undefined;
    if (outcome.kind === 'lost') {
      await backOff(run, kind);
    } else if (
      !squeezed &&
      (outcome.kind === 'overflow' ||
        outcome.kind === 'unusable' ||
        reply?.stopReason === 'model_context_window_exceeded')
    ) {
      squeezed = true;
      if (outcome.kind === 'overflow')
        state.trouble.window = Math.min(state.trouble.window, outcome.window ?? Infinity);
    } else if (reply && !noTools && blocksOf(reply.content, 'tool_use').length > 0) {
      noTools = true;
    } else {
      const text = reply && reply.stopReason !== 'refusal' ? textOf(reply.content) : '';
      return reply && text ? { text, cut: !isComplete(reply) } : undefined;
    }
  }
  return undefined;
}
