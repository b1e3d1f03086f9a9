import { planWrapUp } from '../../core/budget/ceilings.js';
import { append, tell } from '../../core/conversation/conversation.js';
import { repairRequest, wrapUpInstruction } from '../../core/conversation/prompts.js';
import { answered, CANCELLED, type Ending, failedQuotes, salvage } from '../../core/run/ending.js';
import { addNotice, takeSteering, type Verdict } from '../../core/run/state.js';
import { publish } from '../control/progress.js';
import { cancelAsked, type Run } from '../run.js';
import { write } from './write.js';

async function askForReport(run: Run, instruction: string, { again = false } = {}): Promise<string | undefined> {
  const { state } = run;
  const plan = planWrapUp(state);
  // A second report from a cut copy of the conversation would be worse than the first.
  if (typeof plan === 'string' || (again && plan.squeezeTo)) return undefined;
  takeSteering(state);
  tell(state.conversation, 'instruction', instruction);
  const report = await write(run, 'wrap_up');
  if (!report) return undefined;
  if (report.cut) addNotice(state, 'The report was cut off at its length limit.');
  append(state.conversation, 'assistant', [{ type: 'text', text: report.text }]);
  return report.text;
}

/** Ends a run that has no answer with the best report that can be had. */
export async function wrapUp(run: Run, verdict: Verdict): Promise<Ending> {
  const { state } = run;
  const modelIsOut = verdict.status === 'refused' || verdict.status === 'failed';
  // The model did answer. Only the repair of its quotes fell through, so they stay marked as unverified.
  if (state.draft !== null && (modelIsOut || verdict.status === 'exhausted')) return answered(state.draft);
  if (modelIsOut || verdict.status === 'cancelled') return salvage(state, verdict);

  run.parked = undefined;
  run.action = 'wrapping up';
  publish(run);
  const instruction = wrapUpInstruction(verdict.detail ?? '');
  let report = await askForReport(run, instruction);
  if (report === undefined) return salvage(state, cancelAsked(run) ? CANCELLED : verdict);

  if (state.controls.inbox.length > 0) report = (await askForReport(run, instruction, { again: true })) ?? report;
  const failed = failedQuotes(state, report);
  if (failed.length > 0)
    report = (await askForReport(run, `STOP: ${repairRequest(failed)}`, { again: true })) ?? report;
  return { ...verdict, rawAnswer: report };
}
