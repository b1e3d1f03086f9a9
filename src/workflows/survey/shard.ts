import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  scheduleActivity,
  setHandler,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { activities, paidWork } from '../activities.js';
import { countLoss } from '../control/log.js';
import { NO_SPEND } from '../rules/budget/ledger.js';
import { timelineSummary } from '../rules/run/progress.js';
import { needsBatchShard } from '../rules/survey/batch.js';
import { type Dispatch, Dispatcher } from '../rules/survey/dispatch.js';
import {
  DRAIN_SIGNAL,
  type ItemBeat,
  type ItemOutcome,
  type ItemRequest,
  READ_ACTIVITY,
  type ShardInput,
  type ShardResult,
  TALLY_SIGNAL,
  type Tally,
} from '../rules/survey/protocol.js';
import { itemName } from '../rules/survey/reading.js';
import { died, failed } from '../rules/survey/tally.js';
import { readStretch, runBatch } from './batch-shard.js';

/** Each report is a write on the server, so they thin out. */
const FIRST_REPORT_MS = 500;
const LAST_REPORT_MS = 4000;

/** Holds a page of a survey's items, as its input. */
export async function doggedSurveyPage(): Promise<void> {}

/** Reads a survey's items from a position on, until the list or the budget ends, or its own history is long. */
export function doggedSurveyShard(input: ShardInput): Promise<ShardResult> {
  const outer = CancellationScope.current();
  // A cancellation stops the calls in flight, and the shard then says what they cost.
  return CancellationScope.nonCancellable(() => {
    if (needsBatchShard(input)) return runBatch(input, outer);
    return input.batches?.ready ? readStretch(input, (part) => readOneByOne(part, outer)) : readOneByOne(input, outer);
  });
}

async function readOneByOne(input: ShardInput, outer: CancellationScope): Promise<ShardResult> {
  const dispatcher = new Dispatcher(input);
  let [changes, isTold, isLoading] = [0, false, false];
  let failure: unknown;
  function whenDone(work: Promise<unknown>): void {
    void work.catch((error) => (failure ??= error)).then(() => changes++);
  }
  function drain(): void {
    isTold = true;
    changes++;
  }
  setHandler(defineSignal(DRAIN_SIGNAL), drain);
  outer.cancelRequested.catch(drain);
  const mustEnd = () =>
    isTold || outer.consideredCancelled || (workflowInfo().continueAsNewSuggested && dispatcher.canHandOver);

  async function load(from: number): Promise<void> {
    isLoading = true;
    dispatcher.load(await activities('take the next items')['dogged.takeItems'](input.listing, from));
    isLoading = false;
  }

  async function read(dispatch: Dispatch): Promise<void> {
    const outcome = await new CancellationScope({ cancellable: true, parent: outer }).run(() =>
      readItem(input, dispatch),
    );
    // The survey reads what was done from the history that the reset abandoned.
    if (outcome.kind === 'reset') throw ApplicationFailure.nonRetryable('The shard was reset in Temporal.');
    dispatcher.settle(dispatch, outcome, Date.now());
  }

  const reporting = new CancellationScope();
  reporting.run(() => keepReporting(dispatcher.tally)).catch(() => {});
  for (;;) {
    if (failure) throw failure;
    const { wanted } = dispatcher;
    const isEnding = mustEnd();
    if (!isEnding && !isLoading && wanted !== undefined) whenDone(load(wanted));
    for (let next = !isEnding && dispatcher.take(Date.now()); next; next = dispatcher.take(Date.now()))
      whenDone(read(next));
    if (dispatcher.isIdle && (isEnding || dispatcher.isOver)) break;
    // Items that were passed over can have emptied the queue.
    if (!isEnding && !isLoading && dispatcher.wanted !== undefined) continue;
    const seen = changes;
    const rest = dispatcher.restsUntil - Date.now();
    if (rest > 0) await condition(() => changes > seen, rest, { summary: 'wait for the API' });
    else await condition(() => changes > seen);
  }
  reporting.cancel();
  return dispatcher.result();
}

async function keepReporting(tally: Tally): Promise<void> {
  const survey = getExternalWorkflowHandle(workflowInfo().parent?.workflowId ?? '');
  for (let ms = FIRST_REPORT_MS, told = JSON.stringify(tally); ; ms = Math.min(LAST_REPORT_MS, Math.ceil(ms * 1.2))) {
    await condition(() => JSON.stringify(tally) !== told);
    told = JSON.stringify(tally);
    await survey.signal(TALLY_SIGNAL, { ...tally, shard: workflowInfo().workflowId });
    await sleep(ms, { summary: 'between reports' });
  }
}

/** It has one attempt, so it is billed at most once, and each further call is planned here against the budget. */
function readItem(input: ShardInput, dispatch: Dispatch): Promise<ItemOutcome> {
  const request: ItemRequest = { ...dispatch, booked: workflowInfo().originalExecutionRunId };
  return scheduleActivity<ItemOutcome>(READ_ACTIVITY, [request], {
    ...paidWork(input),
    startToCloseTimeout: '6h',
    retry: { maximumAttempts: 1 },
    summary: timelineSummary(itemName(dispatch.item)),
  }).catch((failure) => countLoss(input.questions.model.id, outcomeOfFailure(failure, dispatch)));
}

function outcomeOfFailure(failure: unknown, { grant }: Dispatch): ItemOutcome {
  const cause = failure instanceof ActivityFailure ? failure.cause : failure;
  if (cause instanceof TimeoutFailure) return died(cause.lastHeartbeatDetails as ItemBeat | undefined);
  // An attempt under way answers a cancellation with an outcome, so this one never began.
  if (cause instanceof CancelledFailure) return { kind: 'more', spend: NO_SPEND };
  return failed(Object(cause), grant);
}
