// A survey's activities: listing its items, and reading one.

import { Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { Gateway } from '../models/gateway.js';
import { messageOf } from '../platform/causes.js';
import type { Metrics } from '../platform/monitoring/index.js';
import { unlessNotFound } from '../runs/history/events.js';
import { readReport } from '../runs/history/report.js';
import { stop } from '../runs/settle.js';
import { SURVEY_TOOL } from '../runs/setup/first-state.js';
import { readPage } from '../runs/surveys/grid.js';
import { planRound, readKnown } from '../runs/surveys/plan.js';
import { readInput, readShard, resultOf, resultOfLost } from '../runs/surveys/shards.js';
import { planSurvey, presentSurvey } from '../runs/surveys/tool.js';
import { DoggedError } from '../schema/errors.js';
import type { Batcher } from '../survey/batches.js';
import { coerceArguments } from '../tools/coerce.js';
import type { Root } from '../tools/files/root.js';
import { type Funds, minus, overdrawn, toFunds } from '../workflows/rules/budget/ceilings.js';
import { NO_SPEND } from '../workflows/rules/budget/ledger.js';
import { itemCost } from '../workflows/rules/survey/cost.js';
import {
  type ItemBeat,
  type ItemOutcome,
  type ItemRequest,
  type Listing,
  type ListRequest,
  PAGE_ITEMS,
  PAGE_TYPE,
  pageId,
  type ShardInput,
  type ShardResult,
  type SurveyCall,
  type Work,
} from '../workflows/rules/survey/protocol.js';
import type { Item } from '../workflows/rules/survey/reading.js';
import { unreadRow } from '../workflows/rules/survey/rows.js';
import { questionsFor } from '../workflows/rules/survey/tally.js';
import { jsonBytes, plural } from '../workflows/rules/text.js';
import { currentRun, type Heartbeat, withHeartbeat } from './heartbeat.js';
import { refusal } from './lifecycle.js';
import type { Shutdown } from './model-call.js';
import { wasReset } from './resets.js';
import { batchActivities } from './survey-batches.js';

const MAX_ITEMS = 1_000_000;
/** A long item comes back to its shard this often, so that a pause or the shard's end need not wait for all of it. */
const TURN_MS = 20_000;
/** Replies go through history on each return, so an item that has more than this is read to its end. */
const RETURNED_BYTES = 50_000;
const NO_LIMIT: Funds = { tokens: Infinity, usd: Infinity };

async function list(
  root: Root,
  { id: round, survey }: ListRequest,
  signal: AbortSignal,
  onItem: (progress: string) => void,
) {
  const { client, info } = Context.current();
  const { listItems } = await import('../survey/index.js');
  const known = await readKnown(client, survey);
  // A first sample opens only what it draws. A later one is drawn from what is missing, which takes every hash.
  const [first, later] = known.size === 0 ? [survey.sample, undefined] : [undefined, survey.sample];
  const { total, notices, items: found } = await listItems(root, { ...survey.source, sample: first }, signal);
  if (total > MAX_ITEMS)
    throw new DoggedError(
      'usage',
      `There are ${plural(total, 'item')}, and a survey takes at most ${plural(MAX_ITEMS, 'item')}.`,
    );
  const items: Item[] = [];
  for await (const item of found)
    onItem(`opened ${items.push(item).toLocaleString('en-US')} of ${plural(total, 'item')}`);

  const { listed, counts, todo } = planRound(items, survey, known, later);
  // Another attempt can find other files, so it has pages of its own.
  const id = `${round}-items-${currentRun().runId.slice(-4)}${info.attempt}`;
  for (let from = 0; from < listed.length; from += PAGE_ITEMS) {
    signal.throwIfAborted();
    await client.workflow.start(PAGE_TYPE, {
      workflowId: pageId(id, from / PAGE_ITEMS),
      taskQueue: info.taskQueue,
      args: [listed.slice(from, from + PAGE_ITEMS)],
    });
  }
  return { id, round, items: listed.length, counts, todo, notices };
}

/** The next items that have something to do, and where to go on from. */
async function takeItems({ id, items }: ShardInput['listing'], from: number) {
  const { client } = Context.current();
  const work: Work[] = [];
  let next = from;
  while (work.length === 0 && next < items) {
    const page = Math.floor(next / PAGE_ITEMS);
    // A page that retention has removed leaves its items unreached, for `extend` to list again.
    const listed = (await readPage(client, id, page).catch(unlessNotFound)) ?? [];
    for (const [offset, { task, ...item }] of listed.entries()) {
      const at = page * PAGE_ITEMS + offset;
      if (task && at >= from && at < items) work.push({ at, item, ...task });
    }
    next = (page + 1) * PAGE_ITEMS;
  }
  return { work, next };
}

/**
 * Reads one item, with one call at a time. Before each call leaves, the server holds a heartbeat with the most that has
 * then been spent and with the replies so far, so a worker's death loses only that call and hides no cost.
 */
function itemActivity(
  root: Root,
  gateway: Gateway,
  openBatcher: () => Promise<Batcher>,
  shutdown: Shutdown,
  metrics?: Metrics,
) {
  // Every item's input would otherwise repeat them.
  const inputs = new LRUCache<string, Pick<ShardInput, 'questions' | 'batches'>>({
    max: 100,
    async fetchMethod() {
      const { questions, batches } = await readInput<ShardInput>(Context.current().client, currentRun());
      return { questions, batches };
    },
  });

  async function read(
    request: ItemRequest,
    heartbeat: Heartbeat,
    onBeat: (beat: ItemBeat) => void,
  ): Promise<ItemOutcome> {
    const { item, grant, funds = NO_LIMIT, replies, givenUp } = request;
    const input = await inputs.forceFetch(currentRun().runId);
    const questions = questionsFor(input.questions, request);
    if (givenUp) {
      const row = unreadRow(`its calls kept being lost. ${givenUp}`, questions.columns.length);
      return { kind: 'row', row: { ...row, unfinished: true }, spend: NO_SPEND };
    }
    const { readItem } = await import('../survey/index.js');
    const fetched = input.batches && (await (await openBatcher()).lookUpIn(input.batches.ids, questions.model));
    if (typeof fetched === 'object') return { ...fetched, spend: NO_SPEND };
    let paid = toFunds(NO_SPEND);
    let returning: { needs?: Funds } | undefined;
    heartbeat.startClock(request.ms);
    const outcome = await readItem(
      { item, questions, funds, replies },
      {
        root,
        gateway,
        signal: heartbeat.signal,
        fetched,
        async onProgress({ spend, replies }, isSending) {
          const bound = toFunds(spend);
          if (isSending) {
            const isLarge = jsonBytes(replies) > RETURNED_BYTES;
            const isTurnOver = paid.tokens > 0 && !isLarge && heartbeat.ms() > TURN_MS;
            if (isTurnOver || shutdown.isDraining()) returning = {};
            if (overdrawn(minus(grant, bound)))
              returning = { needs: isLarge ? itemCost(questions, item).worst : minus(bound, paid) };
            if (returning) throw new Error('The item returns to its shard.');
          } else paid = bound;
          onBeat({ spend, replies });
          if (isSending) await heartbeat.confirm({ always: true });
        },
      },
    );
    metrics?.countSpend(questions.model.id, outcome.spend);
    return returning ? { kind: 'more', ...returning, spend: outcome.spend, replies: outcome.replies } : outcome;
  }

  return (request: ItemRequest): Promise<ItemOutcome> => {
    let beat: ItemBeat = { spend: NO_SPEND };
    async function work(heartbeat: Heartbeat): Promise<ItemOutcome> {
      if (wasReset(request)) return { kind: 'reset', spend: NO_SPEND };
      const outcome = await read(request, heartbeat, (now) => {
        beat = now;
      }).catch((error): ItemOutcome => ({ kind: 'lost', detail: gateway.redact(messageOf(error)), ...beat }));
      // A row that the budget cut short is finished by `extend`, which need not pay for these again.
      const replies =
        outcome.kind === 'row' && outcome.row.unfinished && request.funds ? beat.replies : outcome.replies;
      const kept = {
        spend: { ...outcome.spend, ms: heartbeat.ms() },
        replies: Object.keys(replies ?? {}).length > 0 ? replies : undefined,
      };
      // An order, a deadline or a worker's stop is no failure of the item's or of the API's.
      const wasCut = heartbeat.signal.aborted && (outcome.kind === 'lost' || outcome.kind === 'transient');
      return wasCut ? { kind: 'more', ...kept } : { ...outcome, ...kept };
    }
    return withHeartbeat(work, { details: () => beat, halt: shutdown.halt });
  };
}

export function surveyActivities(root: Root, gateway: Gateway, shutdown: Shutdown, metrics?: Metrics) {
  let batcher: Promise<Batcher> | undefined;
  const openBatcher = () =>
    (batcher ??= import('../survey/batches.js').then(({ Batcher }) => new Batcher(root, gateway)));
  return {
    ...batchActivities(openBatcher, takeItems, shutdown, metrics),
    'dogged.listItems'(request: ListRequest): Promise<Listing> {
      let progress = '';
      const onItem = (text: string) => {
        progress = text;
      };
      return withHeartbeat(({ signal }) => list(root, request, signal, onItem), {
        details: () => ({ progress }),
        halt: shutdown.halt,
      }).catch((error) => Promise.reject(refusal(error)));
    },
    'dogged.planSurvey': async (call: SurveyCall) =>
      planSurvey({ ...call, args: coerceArguments(call.args, SURVEY_TOOL.inputSchema) }),
    'dogged.presentSurvey': (id: string, maxChars: number) =>
      withHeartbeat(async () =>
        presentSurvey(await readReport(Context.current().client, id, 1, { probe: false }), maxChars),
      ),
    'dogged.takeItems': (listing: ShardInput['listing'], from: number) => withHeartbeat(() => takeItems(listing, from)),
    'dogged.readItem': itemActivity(root, gateway, openBatcher, shutdown, metrics),
    'dogged.recoverShard': (workflowId: string, input: ShardInput): Promise<ShardResult> =>
      withHeartbeat(async () => {
        const { client } = Context.current();
        // After a reset, the shard that was abandoned can still be at work.
        await stop(client, { workflowId }).catch(unlessNotFound);
        const record = await readShard(client, { workflowId }).catch(unlessNotFound);
        return record ? resultOf(record) : resultOfLost(workflowId, input);
      }),
  };
}
