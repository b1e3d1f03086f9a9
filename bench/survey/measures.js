import Anthropic from '@anthropic-ai/sdk';
import pLimit from 'p-limit';
import { readShard } from '../../dist/runs/surveys/shards.js';
import { RULES } from '../../dist/survey/requests.js';
import { SHARD_TYPE } from '../../dist/workflows/rules/survey/protocol.js';
import { finished, sum } from '../measures.js';
import { CONCLUSION, writeRows } from './collection.js';
import { bare, concludingModel, holds, labelledModel } from './script.js';

const NO_CAP = { maxUsd: 100_000 };
/** As the scripted model counts. */
const BYTES_PER_TOKEN = 4;
export const MODEL_MS = 2000;
export const AT_ONCE = 32;

const tokensIn = (text) => Buffer.byteLength(text) / BYTES_PER_TOKEN;

/** What a review has that is not from an item: its instruction, and the columns' questions. */
function promptIn(review) {
  const [instruction, lines] = review.split('\n\n');
  return (
    instruction +
    lines
      .split('\n')
      .flatMap((line) => JSON.parse(line).under)
      .join('')
  );
}

/** Which labelled clauses reach the grid, and for how many input tokens. */
export function clauses(rig, collection) {
  const { root, source, columns, texts, labels } = collection;
  return rig.withSurveys({ root, script: labelledModel(collection), keepRequests: true }, async ({ dogged, model }) => {
    const input = { ...source, columns, ...NO_CAP };
    const estimate = await dogged.estimate(input);
    const run = await dogged.survey(input);
    const { usd } = await finished(run);
    const judged = (await run.report()).survey.rows.flatMap(({ item, cells }) => {
      const letters = bare(texts.get(item));
      return Object.entries(labels.get(item) ?? {}).flatMap(([name, { clauses }]) =>
        clauses.map((clause) => ({
          item,
          clause,
          isInText: holds(letters, clause),
          isVerified: cells[name].citations.some(({ verified, quote }) => verified && quote === clause.trim()),
        })),
      );
    });
    const { requests, reviews, bill } = model;
    const prompt = tokensIn(requests[0].system[0].text);
    const once = sum([...new Set(texts.values())].map((text) => tokensIn(text) + prompt));
    const reviewed = sum(reviews.map(({ messages }) => tokensIn(messages[0].content)));
    const reviewPrompts = sum(reviews.map(({ messages }) => tokensIn(promptIn(messages[0].content))));
    const all = bill.tokens - bill.outputTokens;
    return {
      judged,
      reading: (all - reviewed) / once,
      withReview: all / (once + reviewPrompts),
      raw: all / once,
      usd,
      estimate,
    };
  });
}

/** Distinct short items, made of the collection's own words. */
function shortTexts({ texts }, count) {
  const sentences = [...texts.values()].flatMap(
    (text) => text.replace(/\s+/g, ' ').match(/\b[A-Z][a-z][\w ,]{60,200}\./g) ?? [],
  );
  return Array.from(
    { length: count },
    (_, at) => `Note ${at + 1}\n${[0, 1].map((next) => sentences[(2 * at + next) % sentences.length]).join(' ')}`,
  );
}

async function seconds(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** Items a second, from the order to the result. Either side makes one call for each item. */
export function throughput(rig, collection, scratch, count) {
  const texts = shortTexts(collection, count);
  const source = writeRows(scratch, 'throughput.jsonl', texts);
  return rig.withSurveys({ root: scratch, script: concludingModel(MODEL_MS) }, async ({ dogged, model }) => {
    const { messages } = new Anthropic({ baseURL: model.url, apiKey: model.apiKey });
    const limit = pLimit(AT_ONCE);
    const ask = (text) =>
      messages
        .stream({
          model: 'claude-sonnet-5-6',
          max_tokens: 2000,
          system: RULES,
          messages: [{ role: 'user', content: `SURVEY:\n\n${text}` }],
        })
        .finalMessage();
    const loop = await seconds(() => Promise.all(texts.map((text) => limit(ask, text))));
    const input = { ...source, columns: [CONCLUSION], review: false, concurrency: AT_ONCE, ...NO_CAP };
    const survey = await seconds(async () => finished(await dogged.survey(input)));
    return { loop: count / loop, survey: count / survey };
  });
}

/** The bytes of all of a task queue's histories, and of the cells in them. */
async function measureHistories(client, taskQueue) {
  const total = { history: 0, cells: 0 };
  for await (const { workflowId, runId, type } of client.workflow.list({ query: `TaskQueue = '${taskQueue}'` })) {
    total.history += (await client.workflow.getHandle(workflowId, runId).describe()).historySize;
    const { tries = [] } = type === SHARD_TYPE ? await readShard(client, { workflowId, runId }) : {};
    total.cells += sum(tries.map(({ outcome }) => Buffer.byteLength(JSON.stringify(outcome.row?.cells) ?? '')));
  }
  return total;
}

export function scale(rig, collection, scratch, count) {
  const source = writeRows(scratch, 'scale.jsonl', shortTexts(collection, count));
  const answer = concludingModel(0);
  let [stage, early] = [];
  function script(turn) {
    if (turn.index === Math.floor(count / 5)) early = stage.worker.peakMiB();
    return answer(turn);
  }
  return rig.withSurveys({ root: scratch, script }, async (given) => {
    stage = given;
    let result;
    const took = await seconds(async () => {
      result = await finished(await stage.dogged.survey({ ...source, columns: [CONCLUSION], ...NO_CAP }));
    });
    const memory = { earlyMiB: await early, peakMiB: await stage.worker.peakMiB() };
    const { history, cells } = await measureHistories(rig.client, stage.taskQueue);
    return { read: result.survey.progress.read, seconds: took, ...memory, overhead: (history - cells) / count };
  });
}
