import { describeModel } from '../../src/models/catalog.js';
import { Gateway } from '../../src/models/gateway.js';
import { anthropicProvider, createClient } from '../../src/models/providers/anthropic/index.js';
import { reviewInstruction } from '../../src/runs/setup/system-prompt.js';
import { listItems, parseColumn, readItem } from '../../src/survey/index.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { Root } from '../../src/tools/files/root.js';
import { itemCost } from '../../src/workflows/rules/survey/cost.js';
import { citationsOf } from '../../src/workflows/rules/survey/rows.js';
import { folderWith } from '../tools/support.js';

export const { signal } = new AbortController();
export const LAW = 'This Agreement is governed by the laws of the State of Nevada.';
export const filler = (lines) =>
  Array.from(
    { length: lines },
    (_, at) => `Clause ${at} says that the parties shall meet and talk in good faith.`,
  ).join('\n');

export const answer = (value, ...quotes) => JSON.stringify({ Law: { value, quotes } });
export const gatewayTo = ({ url, apiKey }) =>
  new Gateway(anthropicProvider(createClient({ baseURL: url, apiKey })), { maxCalls: 1, stallMs: 60_000 });

export function questionsOf(columns = ['Law: Which law governs?'], more = {}) {
  const review = { model: describeModel('claude-haiku-5-5'), instruction: reviewInstruction() };
  return { columns: columns.map(parseColumn), model: describeModel('claude-sonnet-5-6'), review, ...more };
}

export async function listed(root, wanted = {}) {
  const { items, ...about } = await listItems(root, wanted, signal);
  const all = [];
  for await (const item of items) all.push(item);
  return { items: all, ...about };
}

/** Reads a folder's first item with a scripted model. */
export async function read(files, script, options = Object()) {
  const { columns, source, server, funds, gateway = gatewayTo, ...more } = options;
  const root = new Root(folderWith(typeof files === 'string' ? { 'a.txt': files } : files), false);
  const [item] = (await listed(root, source)).items;
  const questions = questionsOf(columns, more);
  const model = await startScriptedModel(script, server);
  try {
    const cost = itemCost(questions, item);
    const job = { item, questions, funds: funds?.(cost) ?? cost.worst };
    const outcome = Object(await readItem(job, { root, gateway: await gateway(model), signal }));
    const cells = outcome.row?.cells.map((cell) => ({ ...cell, citations: citationsOf(item, outcome.row, cell) }));
    return { ...outcome, cell: cells?.[0], cells, model, cost };
  } finally {
    await model.close();
  }
}
