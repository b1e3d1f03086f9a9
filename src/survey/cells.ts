// From a model's replies to an item's cells.
import { type ParseError, parse } from 'jsonc-parser';
import { lineOf } from '../evidence/figures/reading.js';
import type { Citation } from '../schema/citation.js';
import type { SurveyColumn } from '../schema/survey.js';
import { largestThat } from '../workflows/rules/bisect.js';
import type { CellValue, Proof, ReadCell } from '../workflows/rules/survey/reading.js';
import { head, jsonBytes, oneLine, plural } from '../workflows/rules/text.js';
import type { Checker } from './checker.js';
import { distinct, loosely, normalise, showValue } from './values.js';

/** What one window says of one column. */
export interface Answer {
  value: CellValue;
  citations: Citation[];
  /** What failed the check. */
  faults: string[];
  /** The reply had no answer for the column. */
  isMissing?: true;
}

/** A cell before it is stored. */
export type Cell = Omit<ReadCell, 'proofs'> & { citations: Citation[] };

/** Far above any real row, and small enough for several to share a payload. */
export const MAX_ROW_BYTES = 200_000;
const MAX_QUOTES = 100;
const NOTHING = /^(null|none|n\/a|unknown|not (found|stated|specified|mentioned|applicable|available))$/;

export const missing = (fault: string): Answer => ({ value: null, citations: [], faults: [fault], isMissing: true });

/** The object in a reply, by its keys as `loosely` gives them. A model may put it in a fence, or after some words. */
export function readObject(reply: string): Map<string, unknown> | undefined {
  const errors: ParseError[] = [];
  const text = reply.slice(Math.max(0, reply.search(/\{\s*["}]/)), reply.lastIndexOf('}') + 1);
  const value = parse(text.replace(/[\n\t]/g, ' '), errors, { allowTrailingComma: true });
  if (errors.length > 0 || typeof value !== 'object' || !value || Array.isArray(value)) return undefined;
  return new Map(
    Object.entries(value).flatMap(([name, given]) => [[loosely(name), given] as const, [`=${name}`, given]]),
  );
}

export function checkAnswer(reply: Map<string, unknown>, column: SurveyColumn, checker: Checker): Answer {
  const key = [`=${column.name}`, loosely(column.name)].find((key) => reply.has(key));
  if (key === undefined) return missing('the reply has no answer for it');
  const given = reply.get(key);
  const isBare = typeof given !== 'object' || given === null || Array.isArray(given);
  const fields: { value?: unknown; quotes?: unknown; quote?: unknown } = isBare ? { value: given } : given;
  if (!('value' in fields)) return missing('the answer has no "value"');
  const texts = [fields.quotes ?? fields.quote].flat().flatMap((quote) => (typeof quote === 'string' ? quote : []));
  const quotes = [...new Set(texts.map((quote) => quote.trim().toWellFormed()))].filter(Boolean);
  const { value, fault } = normalise(fields.value, column);
  // With no quote, these say only that the model found nothing.
  if (
    quotes.length === 0 &&
    (value === null || [value, fields.value].includes(false) || NOTHING.test(loosely(showValue(value))))
  )
    return { value: null, citations: [], faults: [] };

  const citations = checker.checkQuotes(quotes.slice(0, MAX_QUOTES), column, value);
  const failed = citations.filter(({ verified }) => !verified);
  const faults = [
    ...(fault ? [fault] : []),
    ...(quotes.length === 0 ? ['it has no quote'] : []),
    ...(quotes.length > MAX_QUOTES ? [`it has over ${MAX_QUOTES} quotes, and the rest are left out`] : []),
    ...failed.map(({ quote, problem }) => `the quote "${oneLine(quote, 60)}" is ${problem}`),
  ];
  return { value, citations, faults: faults.length > 0 ? faults : checker.figureFaults(value, column, citations) };
}

/** `gap` is why the item was not read whole. */
export function mergeAnswers(answers: Answer[], { type }: SurveyColumn, gap?: string): Cell {
  const hole = gap ?? answers.find(({ isMissing }) => isMissing)?.faults[0];
  const keyOf = ({ value }: Answer) => (type === 'list' ? '' : loosely(showValue(value)));
  const given = answers
    .filter(({ value }) => value !== null)
    .sort((one, other) => one.faults.length - other.faults.length);
  const quoted = (given.length > 0 ? given : answers).flatMap((answer) => answer.citations);
  const citations = [
    ...new Map(quoted.map((citation) => [`${citation.location} ${citation.quote}`, citation])).values(),
  ];
  const [first] = given;
  if (!first) {
    const problem = hole ?? (citations.length > 0 ? 'the model quoted the item, but gave no value' : undefined);
    return { value: null, citations, ...(problem ? { check: 'unknown', problem } : { check: 'not_found' }) };
  }
  const value = type === 'list' ? distinct(given.flatMap(({ value }) => value as string[])) : first.value;
  const others = given.filter(
    (answer, at) => at > 0 && given.findIndex((other) => keyOf(other) === keyOf(answer)) === at,
  );
  const values = [first, ...others].map(({ value }) => `"${oneLine(showValue(value), 80)}"`);
  const faults = [
    ...(others.length > 0 ? [`parts of the item give different values: ${values.join(', ')}`] : []),
    ...(type === 'list' && hole ? [`it may lack entries: ${hole}`] : []),
    ...new Set(given.flatMap(({ faults }) => faults)),
  ];
  return {
    value,
    citations,
    ...(faults.length > 0 ? { check: 'flagged', problem: oneLine(faults.join('; '), 500) } : { check: 'quoted' }),
    ...(others.length > 0 && { others: others.map(({ value }) => value) }),
  };
}

function toProof(citation: Citation, isRow: boolean): Proof {
  const { quote, location, context, highlight, page, sheet, row, heading, ocr, problem, nearest } = citation;
  const isShown = highlight && context?.slice(highlight.from, highlight.to) === quote;
  const line = isRow || !location ? undefined : lineOf(location);
  const proof = {
    quote: isShown ? undefined : quote,
    context,
    highlight,
    line,
    page,
    sheet,
    row,
    heading,
    ocr,
    problem,
    nearest,
  };
  return Object.fromEntries(Object.entries(proof).filter(([, field]) => field !== undefined));
}

/** A cell with at most this many quotes and entries, and this many thousand characters in a value. It says so. */
function shorten(cell: ReadCell, most: number): ReadCell {
  const cut = (value: CellValue) =>
    typeof value === 'string'
      ? head(value, 1000 * (most + 1))
      : Array.isArray(value)
        ? value.slice(0, 20 * (most + 1)).map((entry) => head(entry, 200 * (most + 1)))
        : value;
  const { value, others, proofs } = cell;
  const short = { ...cell, value: cut(value), others: others?.slice(0, most).map(cut), proofs: proofs?.slice(0, most) };
  if (jsonBytes(short) === jsonBytes(cell)) return cell;
  const problem = `it is too long to keep whole, with ${plural(proofs?.length ?? 0, 'quote')}`;
  return {
    ...short,
    check: value === null ? 'unknown' : 'flagged',
    problem: [cell.problem, problem].filter(Boolean).join('; '),
  };
}

/** Cells as history holds them. */
export function storeCells(cells: Cell[], isRow = false): ReadCell[] {
  const stored = cells.map(({ citations, ...cell }): ReadCell => {
    return citations.length > 0 ? { ...cell, proofs: citations.map((citation) => toProof(citation, isRow)) } : cell;
  });
  if (jsonBytes(stored) <= MAX_ROW_BYTES) return stored;
  const within = (most: number) => stored.map((cell) => shorten(cell, most));
  return within(largestThat(0, 1000, (most) => jsonBytes(within(most)) <= MAX_ROW_BYTES));
}
