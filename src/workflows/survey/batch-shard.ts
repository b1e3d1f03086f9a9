// A shard that sends one Message Batch, and waits for it on timers.
import {
  ActivityFailure,
  ApplicationFailure,
  type CancellationScope,
  condition,
  getExternalWorkflowHandle,
  scheduleActivity,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { activities, paidWork } from '../activities.js';
import { NO_SPEND } from '../rules/budget/ledger.js';
import {
  type BatchCheck,
  type BatchTrouble,
  CHECK_BATCH,
  leftOpen,
  lessBooked,
  SEND_BATCH,
  type Sending,
  type Ticket,
} from '../rules/survey/batch.js';
import { type ShardInput, type ShardResult, TALLY_SIGNAL, type Tally } from '../rules/survey/protocol.js';
import { newTally } from '../rules/survey/tally.js';
import { plural } from '../rules/text.js';

const FIRST_POLL_MS = 500;
const LAST_POLL_MS = 120_000;
/** A creation whose answer was lost may still be under way. It is looked for this long, and longer for each megabyte. */
const SEARCH_MS = { least: 10_000, perByte: 0.005 };
/** How long a cancelled survey waits to learn what its batch cost. */
const CANCEL_MS = 60_000;
/** The reading, a repair, and two more tries at what expired or failed. */
const MAX_BATCHES = 4;

/** It has one attempt, since a second creation would be a second bill. */
function send(input: ShardInput): Promise<Sending> {
  const request = { booked: workflowInfo().originalExecutionRunId };
  return scheduleActivity<Sending>(SEND_BATCH, [request], {
    ...paidWork(input),
    startToCloseTimeout: '6h',
    retry: { maximumAttempts: 1 },
    summary: 'send a batch',
  }).catch((failure): Sending => {
    const cause = failure instanceof ActivityFailure ? failure.cause : failure;
    const beat = cause instanceof TimeoutFailure ? (cause.lastHeartbeatDetails as Sending | undefined) : undefined;
    return beat?.ticket ? beat : { trouble: { kind: 'transient', detail: String(Object(cause).message) } };
  });
}

const tell = (news: Partial<Tally>) =>
  getExternalWorkflowHandle(workflowInfo().parent?.workflowId ?? '')
    .signal(TALLY_SIGNAL, { ...newTally(), ...news, shard: workflowInfo().workflowId })
    .catch(() => {});

function endFor(trouble: BatchTrouble): Partial<ShardResult> {
  if (trouble.kind === 'blocked') return { end: trouble };
  return { end: { kind: 'refused' }, refusal: trouble.detail.replace(/\.$/, '') };
}

/** Has the rows of a stretch made, once its replies are in. The next stretch then begins. */
export async function readStretch(
  input: ShardInput,
  read: (input: ShardInput) => Promise<ShardResult>,
): Promise<ShardResult> {
  const { listing, batches } = input;
  const result = await read({ ...input, listing: { ...listing, items: batches?.until ?? listing.items } });
  return result.end?.kind === 'finished' && !result.short
    ? { ...result, end: undefined, batches: { ids: [] } }
    : result;
}

/** A pause does not end the wait: the batch is paid for, and no other is sent. */
export async function runBatch(input: ShardInput, outer: CancellationScope): Promise<ShardResult> {
  let cancelledAt: number | undefined;
  outer.cancelRequested.catch(() => (cancelledAt = Date.now()));
  let pollMs = FIRST_POLL_MS;
  async function rest(summary: string, leastMs = 0): Promise<void> {
    const ms = Math.max(leastMs, pollMs);
    pollMs = Math.min(LAST_POLL_MS, Math.ceil(pollMs * 1.2));
    if (cancelledAt) await sleep(2 * FIRST_POLL_MS, { summary });
    else await condition(() => cancelledAt !== undefined, ms, { summary });
  }

  const { next, begun, losses, batches = { ids: [] } } = input;
  const result: ShardResult = { ...newTally(), next, begun, losses, notices: [] };
  let ticket = batches.open;
  let { until } = batches;
  while (!ticket) {
    if (outer.consideredCancelled) return result;
    const { stretch, ticket: made, trouble, wasReset } = await send(input);
    // The survey reads what was sent from the history that the reset abandoned.
    if (wasReset) throw ApplicationFailure.nonRetryable('The shard was reset in Temporal.');
    if (trouble && trouble.kind !== 'transient') return { ...result, ...endFor(trouble) };
    if (!stretch) {
      await tell({ retrying: trouble?.detail });
      await rest('wait for the API', trouble?.afterMs);
      continue;
    }
    const { until: end, ...planned } = stretch;
    Object.assign(result, planned);
    [ticket, until] = [made, end];
    if (ticket) break;
    const isEmpty = planned.next >= end;
    return {
      ...result,
      ...(isEmpty ? { end: { kind: 'finished' } } : { batches: { ...batches, until, ready: true } }),
    };
  }

  const leave = (open: Ticket) => ({ ...result, ...leftOpen({ ...input, batches: { ...batches, until } }, open) });
  const searchUntil = Date.now() + SEARCH_MS.least + ticket.bytes * SEARCH_MS.perByte;
  for (let told = ''; ; ) {
    const check: BatchCheck = await activities('check the batch')[CHECK_BATCH]({
      ticket,
      cancel: cancelledAt !== undefined,
    });
    if (check.kind === 'ended') {
      const sent = (batches.sent ?? 0) + 1;
      const ready = (until !== undefined && sent >= MAX_BATCHES) || undefined;
      const ids = [...batches.ids, check.id];
      return { ...result, spend: lessBooked(check.spend, input), answered: true, batches: { ids, until, sent, ready } };
    }
    if (check.kind === 'absent' && Date.now() >= searchUntil)
      return { ...result, spend: lessBooked(NO_SPEND, input), batches: { ...batches, open: undefined } };
    if (check.kind === 'blocked') return { ...leave(ticket), ...endFor(check) };
    if (check.kind === 'rejected') {
      const notice = `A batch can no longer be read, so it is charged the most that it can have cost. ${check.detail}`;
      const gone = { spend: lessBooked(ticket.worst, input), batches: { ...batches, open: undefined } };
      return { ...result, ...gone, notices: [notice], ...endFor(check) };
    }
    if (check.kind === 'open') ticket = { ...ticket, id: check.id };
    if (cancelledAt && Date.now() - cancelledAt >= CANCEL_MS) {
      const notice = 'A batch had not ended, so it is charged the most that it can cost. `extend` collects it.';
      return { ...leave(ticket), notices: [notice] };
    }
    const awaited = `${ticket.id ? `batch ${ticket.id}` : 'a batch'} of ${plural(ticket.size, 'request')}`;
    const news = { awaited, retrying: check.kind === 'transient' ? check.detail : undefined };
    if (JSON.stringify(news) !== told) await tell(news);
    told = JSON.stringify(news);
    await rest('wait for the batch', check.kind === 'transient' ? check.afterMs : 0);
  }
}
