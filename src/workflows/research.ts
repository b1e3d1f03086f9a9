import { CancellationScope, workflowInfo } from '@temporalio/workflow';
import { contextIsFull } from '../core/conversation/context.js';
import { answered, askForRepair, type Ending, reasonToStop } from '../core/run/ending.js';
import type { WorkflowInput, WorkflowResult } from '../core/run/protocol.js';
import { takeSteering } from '../core/run/state.js';
import { observe } from '../core/tools/observation.js';
import { begin, carryOn, conclude } from './lifecycle.js';
import { type Run, whilePaused } from './run.js';
import { act } from './steps/act.js';
import { compact } from './steps/compact.js';
import { think } from './steps/think.js';
import { wrapUp } from './steps/wrap-up.js';

/** Researches a question. `{"question": "..."}` is a whole input. */
export async function research(input: WorkflowInput): Promise<WorkflowResult> {
  const outer = CancellationScope.current();
  // Temporal's own cancellation is taken as a `cancel` signal, so that it too ends in a report.
  return CancellationScope.nonCancellable(async () => {
    const run = await begin(input, outer);
    for (;;) {
      const result = await conclude(run, await loop(run));
      if (result) return result;
    }
  });
}

async function loop(run: Run): Promise<Ending> {
  const { state } = run;
  for (;;) {
    await whilePaused(run);
    takeSteering(state);

    const verdict = reasonToStop(state);
    if (verdict) return wrapUp(run, verdict);

    if (contextIsFull(state)) return compact(run).then(() => carryOn(run));
    if (workflowInfo().continueAsNewSuggested) return carryOn(run);

    const { answer, calls } = await think(run);
    if (answer !== undefined && !askForRepair(state, answer)) return answered(answer);
    if (calls.length > 0) observe(state, await act(run, calls));
  }
}
