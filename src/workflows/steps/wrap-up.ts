import { publish } from '../control/progress.js';
import { takeOrders } from '../lifecycle.js';
import { planWrapUp } from '../rules/budget/ceilings.js';
import { append, tell } from '../rules/conversation/conversation.js';
import { wrapUpInstruction } from '../rules/conversation/prompts.js';
import { CANCELLED, DONE, type Ending, salvage } from '../rules/run/ending.js';
import type { WorkflowResult } from '../rules/run/protocol.js';
import { addNotice, takeSteering, type Verdict } from '../rules/run/state.js';
import { cancelAsked, type Run } from '../run.js';
import { checkAnswer, judgeAnswer, planRepair } from './check.js';
import { conclude } from './finish.js';
import { requestText } from './request-text.js';

/** Ends a run that has no answer with the best report that can be had. */
export async function wrapUp(run: Run, verdict: Verdict): Promise<WorkflowResult> {
  for (;;) {
    await takeOrders(run);
    const result = await conclude(run, await bestEnding(run, cancelAsked(run) ? CANCELLED : verdict));
    if (result) return result;
  }
}

async function bestEnding(run: Run, verdict: Verdict): Promise<Ending> {
  const { state } = run;
  const withoutModel = (cause: Verdict) => checkAnswer(run, cause, salvage(state, cause));
  const modelIsOut = verdict.status === 'refused' || verdict.status === 'failed';
  // The model did answer. Only the repair fell through, so what failed the check stays marked.
  if (state.draft !== null && (modelIsOut || verdict.status === 'exhausted')) {
    return judgeAnswer(run, DONE, state.draft, { draft: null });
  }
  if (modelIsOut || verdict.status === 'cancelled') return withoutModel(verdict);

  run.parked = undefined;
  run.action = 'wrapping up';
  publish(run);
  const instruction = wrapUpInstruction(verdict.detail ?? '');
  let text = await requestReport(run, instruction);
  if (text === undefined) return withoutModel(cancelAsked(run) ? CANCELLED : verdict);

  if (state.controls.inbox.length > 0) text = (await requestReport(run, instruction, { again: true })) ?? text;
  const ending = await judgeAnswer(run, verdict, text);
  const { repair, replaceable } = await planRepair(run, ending);
  const repaired = repair && (await requestReport(run, `STOP: ${repair}`, { again: true }));
  return repaired ? judgeAnswer(run, verdict, repaired, { draft: ending.rawAnswer, replaceable }) : ending;
}

async function requestReport(run: Run, instruction: string, { again = false } = {}): Promise<string | undefined> {
  const { state } = run;
  const plan = planWrapUp(state);
  // A second report from a cut copy of the conversation would be worse than the first.
  if (typeof plan === 'string' || (again && plan.squeezeTo)) return undefined;
  takeSteering(state);
  tell(state.conversation, 'instruction', instruction);
  const fallback = again ? 'The report could not be revised.' : 'The model could not write the report.';
  const report = await requestText(run, { kind: 'wrap_up', fallback, optional: again });
  if (!report) return undefined;
  if (report.cut) addNotice(state, 'The report was cut off at its length limit.');
  append(state.conversation, 'assistant', [{ type: 'text', text: report.text }]);
  return report.text;
}
