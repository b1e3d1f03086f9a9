// A survey's side of one shard.
import {
  CancellationScope,
  type ChildWorkflowHandle,
  condition,
  defineSignal,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { activities } from '../activities.js';
import { publishStep } from '../control/progress.js';
import { startNotifier } from '../notify-run.js';
import {
  DRAIN_SIGNAL,
  RECOVER_ACTIVITY,
  SHARD_TYPE,
  type ShardInput,
  type ShardResult,
  shardId,
  TALLY_SIGNAL,
} from '../rules/survey/protocol.js';
import { budgetLeft, type Surveying, tallyIn } from '../rules/survey/tally.js';
import { interruptible, mustYield, type Run } from '../run.js';
import { signalChild } from '../steps/delegate.js';

type Shard = (input: ShardInput) => Promise<ShardResult>;

function inputFor(state: Surveying): ShardInput {
  const { questions, concurrency, batch, batches, listing, pass } = state.survey;
  const { misses, losses = 0 } = state.trouble;
  return {
    questions,
    concurrency,
    batch,
    batches,
    listing: { id: listing?.id ?? '', items: listing?.items ?? 0 },
    next: pass?.next ?? 0,
    begun: pass?.begun ?? [],
    budget: budgetLeft(state),
    wary: misses > 0 || undefined,
    losses,
    heartbeatTimeoutMs: state.setup.heartbeatTimeoutMs,
  };
}

/** Waits for a shard, and has it end early if the survey is paused or is to stop. */
async function attend(run: Run, shard: ChildWorkflowHandle<Shard>): Promise<ShardResult | undefined> {
  let ended = false;
  const result = shard
    .result()
    .catch(() => undefined)
    .finally(() => {
      ended = true;
    });
  await condition(() => ended || run.state.controls.paused || mustYield(run));
  if (!ended) await signalChild(shard.workflowId, DRAIN_SIGNAL);
  return result;
}

/** Gives the next shard all that is left of the list and of the budget, and says what it did. */
export async function runShard(run: Run, state: Surveying): Promise<ShardResult> {
  const { id = '', shards = 0 } = state.survey.rounds.at(-1) ?? {};
  const workflowId = shardId(id, shards);
  const input = inputFor(state);
  const tallies = defineSignal<[unknown]>(TALLY_SIGNAL);
  setHandler(tallies, (payload) => {
    run.tally = tallyIn(payload, workflowId) ?? run.tally;
    if (run.tally?.done.items || run.tally?.awaited) run.parked = undefined;
    publishStep(run);
  });
  const finished = await interruptible(run, mustYield, async () => {
    const shard = await startChild<Shard>(SHARD_TYPE, {
      workflowId,
      args: [input],
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      parentClosePolicy: 'TERMINATE',
      workflowTaskTimeout: 10_000,
      staticSummary: `items from ${input.next + 1}`,
    }).catch((error) => {
      run.foundAbandoned ||= error?.name === 'WorkflowExecutionAlreadyStartedError';
    });
    return shard ? CancellationScope.nonCancellable(() => attend(run, shard)) : undefined;
  });
  const result = finished ?? (await activities('read what a lost shard had done')[RECOVER_ACTIVITY](workflowId, input));
  if (result.notifies) await startNotifier(run);
  setHandler(tallies, () => {});
  run.tally = undefined;
  return result;
}
