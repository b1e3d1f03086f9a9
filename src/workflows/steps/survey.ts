import { activities } from '../activities.js';
import { overdrawn } from '../rules/budget/ceilings.js';
import type { Allowance } from '../rules/budget/step-allowance.js';
import { type Call, describeCall } from '../rules/conversation/messages.js';
import { privacyOf } from '../rules/run/privacy.js';
import type { ToolOutcome } from '../rules/run/protocol.js';
import { childSpan } from '../rules/run/state.js';
import { budgetOf, subAgentOutcome } from '../rules/run/sub-agent.js';
import { idempotencyKey, type Run } from '../run.js';
import { runChild } from './delegate.js';

/** Of the funds and the time that are spare. The rest is for making use of the grid. */
const SHARE = 0.8;

/** The `survey` tool: a survey as a child workflow, with the run's models, on a share of its budget. */
export async function survey(run: Run, allowance: Allowance, call: Call): Promise<ToolOutcome> {
  const { setup, parent } = run.state;
  const { model, helperModel, effort, tags, root, heartbeatTimeoutMs } = setup;
  const state = await activities('check the survey')['dogged.planSurvey']({
    args: call.args,
    setup: { model, helperModel, effort, tags, root, heartbeatTimeoutMs, trace: childSpan(setup.trace, call.id) },
    // A sub-agent's own answer is never reviewed, so it cannot tell.
    review: setup.review !== undefined || parent !== undefined,
  });
  if ('error' in state) return state;

  const part = SHARE / allowance.surveys;
  const { spare, ms } = allowance;
  const share = { steps: 0, tokens: Math.floor(spare.tokens * part), usd: spare.usd * part, ms: ms && ms * SHARE };
  allowance.surveys--;
  if (overdrawn(share)) return { error: 'not run: too little budget is left for a survey.' };
  state.budget = budgetOf(share);
  state.parent = { id: run.id, key: idempotencyKey(run, call), call: call.id, depth: (parent?.depth ?? 0) + 1 };
  state.privacy = { ...privacyOf(state), source: describeCall(call.tool, call.args, 80) };
  const ended = await runChild(run, allowance, call, state, share);
  if ('error' in ended) return ended;
  const { result } = ended;
  const shown = await activities('sum up the grid', 10)
    ['dogged.presentSurvey'](result.id, allowance.maxChars)
    .catch(() => subAgentOutcome(result, allowance.maxChars));
  return { ...shown, private: true };
}
