// What a round has to do: the items that are there now, less what is known of them.

import type { Client } from '@temporalio/client';
import { itemCost } from '../../workflows/rules/survey/cost.js';
import { withinPayload } from '../../workflows/rules/survey/dispatch.js';
import type { Listed, Listing, SurveyState, Task } from '../../workflows/rules/survey/protocol.js';
import type { Item, ReadRow, Replies } from '../../workflows/rules/survey/reading.js';
import { noCounts, questionsFor } from '../../workflows/rules/survey/tally.js';
import { columnKey, findingsOf, rowsFor, worstOf } from './grid.js';

/** By an item's hash. It holds no cells, so it stays small. */
export type Known = Map<
  string,
  { findings: { columns: string[]; row: Pick<ReadRow, 'status' | 'unfinished'> }[]; replies?: Replies }
>;

export async function readKnown(client: Client, survey: SurveyState): Promise<Known> {
  const known: Known = new Map();
  for await (const { hash, columns, row, replies } of findingsOf(client, survey)) {
    const entry = known.get(hash) ?? { findings: [] };
    known.set(hash, entry);
    if (row) entry.findings.push({ columns, row: { status: row.status, unfinished: row.unfinished } });
    entry.replies = row && !row.unfinished ? undefined : (replies ?? entry.replies);
  }
  return known;
}

/** `sample` is drawn here from what is missing, unless the listing has drawn it. */
export function planRound(
  items: Item[],
  { questions, batch }: Pick<SurveyState, 'questions' | 'batch'>,
  known: Known = new Map(),
  sample = Infinity,
): Pick<Listing, 'counts' | 'todo'> & { listed: Listed[] } {
  const keys = questions.columns.map(columnKey);
  const counts = noCounts();
  const tasks = new Map<string, Task>();
  const listed: Listed[] = [];
  for (const item of items) {
    const { findings = [], replies } = known.get(item.hash) ?? {};
    const found = rowsFor(findings, keys);
    const was = item.problem ? 'unreadable' : worstOf(found)?.status;
    counts[was ?? 'notReached']++;
    const missing = found.flatMap((each, at) => (!each || each.row.unfinished ? at : []));
    const first = tasks.get(item.hash);
    if (first) first.copies = (first.copies ?? 0) + 1;
    const isDue = !first && !item.problem && item.hash !== '' && missing.length > 0;
    const task = isDue ? { columns: missing.length < keys.length ? missing : undefined, was, replies } : undefined;
    if (task) tasks.set(item.hash, task);
    listed.push(task ? { ...item, task } : item);
  }

  const due = listed.filter(({ task }) => task);
  const count = Math.min(sample, due.length);
  const drawn = new Set(Array.from({ length: count }, (_, part) => Math.floor(((part + 0.5) * due.length) / count)));
  const kept = withinPayload(due.map(({ task = {} }) => task));
  const todo = { items: count, tokens: 0, usd: 0 };
  for (const [at, entry] of due.entries()) {
    entry.task = drawn.has(at) ? kept[at] : undefined;
    if (!entry.task) continue;
    const { likely } = itemCost(questionsFor(questions, entry.task), entry, { batch });
    todo.tokens += likely.tokens;
    todo.usd += likely.usd;
  }
  return { listed, counts, todo };
}
