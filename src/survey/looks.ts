// Pages that have no usable text: a model looks at each and writes it out, and what rests on that is `seen`.
import { createHash } from 'node:crypto';
import { asContent, findGap, findRegions } from '../documents/dividers.js';
import { figuresIn, pagesWithoutText } from '../documents/figures.js';
import { documentFormat, isIllegible, renderPage } from '../documents/index.js';
import { NO_VISION } from '../models/errors.js';
import { standalonePrompt } from '../models/prompt.js';
import { ToolError } from '../schema/errors.js';
import { CUT, SURVEYED_PAGES } from '../schema/tool-output.js';
import { firstBytes } from '../tools/files/content.js';
import type { Entry } from '../tools/files/root.js';
import { lookPrompt, prepareSight, sawNothing } from '../tools/pictures/look.js';
import { maskSecrets } from '../tools/secrets/mask.js';
import { unseen } from '../workflows/rules/calls/unread.js';
import { lookCost, MAX_PAGE_BYTES } from '../workflows/rules/survey/cost.js';
import type { Questions, ReadCell, ReadRow, Reply } from '../workflows/rules/survey/reading.js';
import { unreadRow } from '../workflows/rules/survey/rows.js';
import { oneLine, utf8Bytes } from '../workflows/rules/text.js';
import type { ItemText } from './items.js';
import { type Rounds, readRounds } from './reading.js';
import type { Request } from './requests.js';

const PROMPT = lookPrompt(
  'Write out all the text on this page exactly, in its own language and in the order of reading, with tables in Markdown. ' +
    'Put [illegible] for what you cannot make out. Describe each drawing or photograph in a sentence, in square brackets. Add nothing else.',
);

/** Stands for the text of a scan of which OCR could read no page. Any other error is thrown again. */
export async function unreadPages(file: Entry, error: unknown, signal: AbortSignal): Promise<string> {
  if (!(error instanceof ToolError && isIllegible(error.message))) throw error;
  const { pages } = await renderPage({ path: file.absolute }, { maxSide: 1 }, signal);
  const note = '[not read: a picture with no text that OCR can read]';
  return Array.from({ length: pages }, (_, at) => `--- page ${at + 1} of ${pages}, no text ---\n${note}`).join('\n\n');
}

/** Only a PDF's or a picture file's own pages can be drawn, and not those of a mail's attachment. */
export async function findUnseen(
  file: Entry,
  { text, regions }: ItemText,
  signal: AbortSignal,
): Promise<Partial<ItemText>> {
  const pages = pagesWithoutText(text, regions);
  const format = pages.length > 0 && documentFormat(file.absolute, await firstBytes(file.absolute, signal));
  const figures = figuresIn(text, regions).filter((view) => !pages.some((page) => view === `page ${page}`));
  return {
    ...((format === 'pdf' || format === 'image') && { looks: { file, pages } }),
    ...(figures.length > 0 && { figures }),
  };
}

function lookRequest({ model }: Questions, { absolute, allowSecrets = false }: Entry, page: number): Request {
  const { worst } = lookCost(model);
  return {
    id: createHash('sha256').update(`${model.id}\0${page}\0${PROMPT}`).digest('hex').slice(0, 24),
    prompt: standalonePrompt(model, PROMPT, worst.output),
    worst,
    draw: async (signal) => (await prepareSight({ path: absolute }, { page }, allowSecrets, signal)).image,
  };
}

function usable(reply: Reply): Reply {
  if (!('text' in reply)) return reply;
  if (sawNothing(reply.text)) return { problem: NO_VISION, passing: true };
  if (!reply.text.trim()) return { problem: 'the model gave no text for it', passing: true };
  return utf8Bytes(reply.text) > MAX_PAGE_BYTES ? { problem: 'it holds more text than was set aside for it' } : reply;
}

/** The item with these pages' texts in place of their own. No quote can run into one from a page beside it. */
function withPages(item: ItemText, texts: Map<number, string>): ItemText {
  const lines = item.text.split('\n');
  const pages = item.regions.flatMap(({ line, page = 0 }, at) => {
    const own = lines.slice(line - 1, (item.regions[at + 1]?.line ?? Infinity) - 1);
    const seen = texts.get(page);
    return seen === undefined ? own : [own[0]?.replace(/, (OCR|no text)/, ''), CUT, '', asContent(seen), '', CUT, ''];
  });
  const text = pages.join('\n');
  const gap = findGap(text);
  return { ...item, text, regions: findRegions(text), gap: gap && `a part was not read: ${gap}` };
}

function markSeen(cell: ReadCell, pages: Map<number, string>): ReadCell {
  const proofs = cell.proofs?.map((proof) =>
    pages.has(proof.page ?? 0) ? { ...proof, seen: [SURVEYED_PAGES] } : proof,
  );
  if (!proofs?.some(({ seen }) => seen)) return cell;
  return { ...cell, proofs, check: cell.check === 'quoted' ? 'seen' : cell.check };
}

/** As `readRounds`, after a round of looks if the item needs any. */
export async function* lookAndRead(item: ItemText, questions: Questions): Rounds<ReadRow> {
  const row = yield* item.looks ? readSeen(item, item.looks, questions) : readRounds(item, questions);
  if (!item.figures) return row;
  const problem = unseen('', item.figures).reason;
  return { ...row, cells: row.cells.map((cell) => (cell.check === 'not_found' ? { ...cell, problem } : cell)) };
}

async function* readSeen(
  item: ItemText,
  { file, pages }: NonNullable<ItemText['looks']>,
  questions: Questions,
): Rounds<ReadRow> {
  const replies = (yield pages.map((page) => lookRequest(questions, file, page))).map(usable);
  const texts = new Map<number, string>();
  for (const [at, reply] of replies.entries()) {
    if ('text' in reply) texts.set(pages[at] as number, file.allowSecrets ? reply.text : await maskSecrets(reply.text));
  }
  const failed = replies.flatMap((reply, at) => ('problem' in reply ? { ...reply, page: pages[at] } : []));
  const unfinished = failed.some(({ passing }) => passing) && { unfinished: true as const };
  const gap =
    failed[0] && oneLine(`OCR cannot read page ${failed[0].page}, and a look at it failed: ${failed[0].problem}`, 400);
  const hasText = texts.size > 0 || /^--- page \d+ of \d+(, OCR)? ---$/m.test(item.text);
  if (gap && !hasText) return { ...unreadRow(gap, questions.columns.length), ...unfinished };
  const row = yield* readRounds({ ...withPages(item, texts), ...(gap && { gap }) }, questions);
  return { ...row, cells: row.cells.map((cell) => markSeen(cell, texts)), ...unfinished };
}
