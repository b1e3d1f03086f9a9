import { CancellationScope, workflowInfo } from '@temporalio/workflow';
import { begin, continueAsNew, takeOrders } from './lifecycle.js';
import { observe } from './rules/calls/observation.js';
import { contextIsFull } from './rules/conversation/context.js';
import { reasonToStop } from './rules/run/ending.js';
import type { WorkflowInput, WorkflowResult } from './rules/run/protocol.js';
import type { Run } from './run.js';
import { act } from './steps/act.js';
import { compact } from './steps/compact.js';
import { finish } from './steps/finish.js';
import { think } from './steps/think.js';
import { wrapUp } from './steps/wrap-up.js';

/** Researches a question. `{"question": "..."}` is a whole input. */
export async function research(input: WorkflowInput): Promise<WorkflowResult> {
  const outer = CancellationScope.current();
  // Temporal's own cancellation is taken as a `cancel` signal, so that it too ends in a report.
  return CancellationScope.nonCancellable(async () => loop(await begin(input, outer)));
}

async function loop(run: Run): Promise<WorkflowResult> {
  const { state } = run;
  for (;;) {
    await takeOrders(run);
    const verdict = reasonToStop(state);
    if (verdict) return wrapUp(run, verdict);
    if (contextIsFull(state)) return compact(run).then(() => continueAsNew(run));
    if (workflowInfo().continueAsNewSuggested) return continueAsNew(run);

    const turn = await think(run);
    if (turn.kind === 'calls') observe(state, await act(run, turn.calls));
    if (turn.kind === 'stop') return wrapUp(run, turn.verdict);
    const result = turn.kind === 'answer' && (await finish(run, turn.text));
    if (result) return result;
  }
}
