// The reading of one item, as rounds of requests. It sends none itself, so that single calls and batches share it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PASSAGE_BREAK } from '../schema/tool-output.js';
import { parseReviews, type ReviewItem, reviewBatches } from '../workflows/rules/run/review.js';
import { windowBytes } from '../workflows/rules/survey/cost.js';
import type { Questions, ReadRow, Reply } from '../workflows/rules/survey/reading.js';
import { unreadRow } from '../workflows/rules/survey/rows.js';
import { oneLine, plural, utf8Bytes } from '../workflows/rules/text.js';
import { type Answer, type Cell, checkAnswer, mergeAnswers, missing, readObject, storeCells } from './cells.js';
import { Checker } from './checker.js';
import type { ItemText } from './items.js';
import { type Request, readRequest, repairRequest, reviewRequest, type Shown } from './requests.js';
import { showValue } from './values.js';
import { headerAbove, splitText, type Window } from './windows.js';

/** Yields requests that do not depend on each other, and is given their replies in that order. */
export type Rounds<Result> = AsyncGenerator<Request[], Result, Reply[]>;

/** A window with what the model made of it. */
interface Part {
  window: Window;
  reply: Reply;
  answers: Answer[];
}

/** A window that overflows is split until it is this small. */
const MIN_SPLIT_BYTES = 2000;
/** A longer window is not sent again if the passages in question will do. */
const MAX_RESENT_BYTES = 8000;
const NOT_JSON: Reply = { problem: "the model's reply was not the JSON that was asked for", cut: true, passing: true };

const show = (window: Window, item: ItemText): Shown => ({ ...window, header: headerAbove(item, window.from)?.text });

async function readPart(window: Window, given: Reply, { columns }: Questions, item: ItemText): Promise<Part> {
  // Heartbeats get their turn between the windows of a long item.
  if (window.part) await nextTurn();
  const checker = new Checker(item, window);
  const object = 'text' in given ? readObject(given.text) : undefined;
  if (object) return { window, reply: given, answers: columns.map((column) => checkAnswer(object, column, checker)) };
  const reply = 'text' in given ? NOT_JSON : given;
  return { window, reply, answers: columns.map(() => missing('problem' in reply ? reply.problem : '')) };
}

async function* readWindows(windows: Window[], questions: Questions, item: ItemText): Rounds<Part[]> {
  const replies = yield windows.map((window) => readRequest(questions, show(window, item)));
  const parts: Part[] = [];
  const halves: Window[] = [];
  for (const [at, window] of windows.entries()) {
    const [reply, bytes] = [replies[at] as Reply, utf8Bytes(window.text)];
    if ('overflowed' in reply && bytes > MIN_SPLIT_BYTES) halves.push(...splitText(window, Math.ceil(bytes * 0.6)));
    else parts.push(await readPart(window, reply, questions, item));
  }
  return halves.length > 0 ? [...parts, ...(yield* readWindows(halves, questions, item))] : parts;
}

/** The passages that some answers quote or nearly quote, if each quote has one. */
function passagesOf(answers: Answer[], { text }: Window): Shown | undefined {
  const passages = answers.flatMap(({ citations }) =>
    citations.length > 0 ? citations.map(({ context, nearest }) => context ?? nearest) : [undefined],
  );
  const joined = [...new Set(passages)].join(PASSAGE_BREAK);
  const willDo = !passages.includes(undefined) && utf8Bytes(text) > Math.max(MAX_RESENT_BYTES, utf8Bytes(joined));
  return willDo ? { text: joined, part: 'some passages' } : undefined;
}

/** One more try for what failed. An answer is replaced only by one that is no worse. */
async function* repair(parts: Part[], questions: Questions, item: ItemText): Rounds<void> {
  const repairs = parts.flatMap((part) => {
    const { reply, answers, window } = part;
    if ('problem' in reply)
      return reply.cut
        ? { part, passages: undefined, request: repairRequest(questions, show(window, item), [reply.problem], true) }
        : [];
    const faulty = questions.columns.flatMap((column, at) =>
      answers[at]?.faults.length ? { column, ...answers[at] } : [],
    );
    if (faulty.length === 0) return [];
    const faults = faulty.map(({ column, faults }) => `${JSON.stringify(column.name)}: ${faults.join('; ')}`);
    const passages = passagesOf(faulty, window);
    // Beside a few passages, the other columns would be most of the request.
    const asked = passages ? { ...questions, columns: faulty.map(({ column }) => column) } : questions;
    return { part, passages, request: repairRequest(asked, passages ?? show(window, item), faults, false) };
  });
  if (repairs.length === 0) return;
  const replies = yield repairs.map(({ request }) => request);
  for (const [index, { part, passages }] of repairs.entries()) {
    const again = await readPart(part.window, replies[index] as Reply, questions, item);
    if ('problem' in again.reply) continue;
    part.reply = again.reply;
    part.answers = part.answers.map((old, at) => {
      const answer = again.answers[at] as Answer;
      if (old.faults.length === 0 || old.isMissing) return old.isMissing ? answer : old;
      // Only a whole window can show that something is not there, and it cannot undo a quote that is.
      if (answer.value === null)
        return !answer.isMissing && !passages && !old.citations.some(({ verified }) => verified) ? answer : old;
      return answer.faults.length === 0 || answer.faults.length < old.faults.length ? answer : old;
    });
  }
}

/** Gives each quoted cell a verdict, and says what kept any from having one. */
async function* review(cells: Cell[], questions: Questions): Rounds<string | undefined> {
  const { review, columns } = questions;
  if (!review) return undefined;
  const items = columns.flatMap(({ name, question }, at): ReviewItem[] => {
    const { check, value, citations } = cells[at] as Cell;
    if (check !== 'quoted') return [];
    const statement = `${name}: ${showValue(value)}`;
    const evidence = [...new Set(citations.map(({ context, quote }) => context ?? quote))];
    const sources = [...new Set(citations.flatMap(({ heading }) => heading ?? []))].map((heading) => ({
      title: '',
      heading,
    }));
    return [{ n: at + 1, statement, evidence, under: [question], ...(sources.length > 0 && { sources }) }];
  });
  if (items.length === 0) return undefined;
  const batches = reviewBatches(items, review.model.window);
  const replies = yield batches.map((batch) => reviewRequest(review, batch));
  for (const [index, reply] of replies.entries()) {
    for (const [n, verdict] of 'text' in reply ? parseReviews(reply.text, batches[index] ?? []) : []) {
      const doubt = { contradicted: 'contradict', unsupported: 'do not settle' }[verdict as string];
      const flag = doubt && { check: 'flagged', problem: `a model's review found that its quotes ${doubt} it` };
      Object.assign(cells[n - 1] as Cell, { review: verdict }, flag);
    }
  }
  const missed = items.filter(({ n }) => !cells[n - 1]?.review).length;
  const problem = replies.find((reply) => 'problem' in reply)?.problem ?? 'the model gave no verdict';
  return missed > 0 ? `the review left out ${plural(missed, 'cell')}: ${problem}` : undefined;
}

export async function* readRounds(item: ItemText, questions: Questions): Rounds<ReadRow> {
  const { columns } = questions;
  const parts = yield* readWindows(splitText({ text: item.text, from: 0 }, windowBytes(questions)), questions, item);
  yield* repair(parts, questions, item);

  const failed = parts.flatMap(({ window, reply }) => ('problem' in reply ? { ...reply, window } : []));
  const isUnanswered = parts.some(
    ({ answers, reply }) => 'text' in reply && answers.some(({ isMissing }) => isMissing),
  );
  const unfinished = (isUnanswered || failed.some(({ passing }) => passing)) && { unfinished: true as const };
  const [first] = failed;
  if (first && failed.length === parts.length) return { ...unreadRow(first.problem, columns.length), ...unfinished };
  const unread =
    first &&
    `${first.window.part ?? 'a part'}${failed.length > 1 ? ` and ${failed.length - 1} more` : ''} could not be read: ${first.problem}`;
  const gap = [item.gap, unread].filter(Boolean).join('; ') || undefined;
  const cells = columns.map((column, at) =>
    mergeAnswers(
      parts.map(({ answers }) => answers[at] as Answer),
      column,
      gap,
    ),
  );
  const unreviewed = yield* review(cells, questions);
  const reason = oneLine([gap, unreviewed].filter(Boolean).join('; '), 800);
  return {
    status: gap ? 'partial' : 'read',
    ...(reason && { reason }),
    version: item.version,
    cells: storeCells(cells, item.isRow),
    ...unfinished,
  };
}
