import type { RunResult } from '../../schema/result.js';
import { activities } from '../activities.js';
import { publish } from '../control/progress.js';
import { cancelTimers } from '../control/timers.js';
import { totalsOf } from '../rules/budget/ledger.js';
import { takeDelta, tell } from '../rules/conversation/conversation.js';
import { closedResult, DONE, type Ending, LATE_STEERING, reasonToStop } from '../rules/run/ending.js';
import { memoryNote } from '../rules/run/memory.js';
import type { Conclusion, WorkflowResult } from '../rules/run/protocol.js';
import { addNotice, childSpan, takeSteering } from '../rules/run/state.js';
import type { Run } from '../run.js';
import { judgeAnswer, planRepair } from './check.js';
import { withOutput } from './output.js';
import { withReview } from './review.js';

/** Ends the run with the model's answer. Returns nothing if the model must first repair it, or hear new steering. */
export async function finish(run: Run, text: string): Promise<WorkflowResult | undefined> {
  const { state } = run;
  const ending = await judgeAnswer(run, DONE, text);
  if (state.draft !== null || reasonToStop(state)) return conclude(run, ending);
  const { repair, replaceable } = await planRepair(run, ending);
  if (repair === undefined) return conclude(run, ending);
  Object.assign(state, { draft: text, replaceable });
  tell(state.conversation, 'instruction', repair);
  return undefined;
}

async function saveNoteAndTrace({ state }: Run, result: RunResult): Promise<void> {
  const { memory, trace, model } = state.setup;
  const { status, reason } = result;
  const hasFindings = !['cancelled', 'failed', 'refused'].includes(status);
  const conclusion: Conclusion = {
    memory: memory && hasFindings ? { name: memory.name, note: memoryNote(result) } : undefined,
    trace: trace && {
      ...trace,
      ...totalsOf(state.ledger),
      startedAt: trace.since ?? state.startedAt,
      model: model.id,
      status,
      reason,
    },
  };
  if (!conclusion.memory && !conclusion.trace) return;
  await activities('update the memory and the trace', 20)
    .conclude(conclusion)
    .catch(() => addNotice(state, "The run's note or its trace could not be saved."));
}

/** The workflow's result, or nothing if steering has overtaken the answer and the loop must go on. */
export async function conclude(run: Run, checked: Ending): Promise<WorkflowResult | undefined> {
  const { state } = run;
  const overtaken = () => checked.status === 'done' && state.controls.inbox.length > 0;
  if (overtaken()) return undefined;
  const formatted = await withOutput(run, checked);
  // A run that began before release 0.3 is reviewed only now.
  const ending = state.setup.review?.reserve ? formatted : await withReview(run, formatted);
  if (overtaken()) return undefined;
  await saveNoteAndTrace(run, closedResult(run.id, state, ending));
  if (overtaken()) {
    // The run's span has been sent.
    state.setup.trace = childSpan(state.setup.trace, 'steered');
    return undefined;
  }

  if (state.controls.inbox.length > 0) addNotice(state, LATE_STEERING);
  takeSteering(state);
  run.verdict = ending;
  publish(run);
  await cancelTimers(run);
  // The Temporal UI calls every ending "Completed", and shows fields in this order.
  const { answer, status, detail, ...rest } = closedResult(run.id, state, ending);
  return {
    ...(status === 'done' ? { answer, status, detail } : { status, detail, answer }),
    ...rest,
    checkpoint: {
      ...takeDelta(state.conversation),
      ledger: state.ledger,
      privacy: state.privacy,
      seen: state.parent && state.seen,
    },
  };
}
