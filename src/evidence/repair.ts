import type { Citation, Range } from '../schema/citation.js';
import type { Review } from '../schema/names.js';
import { oneLine, plural } from '../workflows/rules/text.js';
import type { Cite } from './cite-tags.js';
import type { Judged } from './statements/standing.js';

const LISTED_QUOTES = 20;
const LISTED_STATEMENTS = 20;
const LISTED_CONTEXTS = 3;
/** With more to replace, the answer is written again. */
const MAX_REPLACED = 200;

const REPLACE =
  'Do not write the answer again. Reply only with a replacement for each numbered statement, as in <fix n="1">the whole new sentence, list item or table row, with its <ref>s</fix>, and code will put it in its place. An empty <fix n="1"></fix> deletes the statement; to keep one, give it unchanged. You may call tools first, if you have any.';

interface Means {
  /** The review's verdicts, by where each statement starts. */
  doubts?: Record<number, Review>;
  findElsewhere(cite: Cite): string | undefined;
  /** Present if single statements can be replaced. */
  findInRaw?(): Map<number, Range> | undefined;
}

function section<Item>(
  heading: string,
  items: Item[],
  most: number,
  show: (item: Item, index: number) => string,
): string[] {
  if (!items.length) return [];
  const more = items.length > most ? [`- and ${plural(items.length - most, 'other')}`] : [];
  return [heading, ...items.slice(0, most).map(show), ...more];
}

/** The request for the one repair turn, or undefined if the model has nothing to repair. */
export function requestRepair(
  citations: Citation[],
  statements: Judged[],
  { doubts = {}, findElsewhere, findInRaw }: Means,
): { repair: string; replaceable?: Range[] } | undefined {
  const failed = citations.filter(({ verified }) => !verified);
  const flagged = statements.filter(({ faults }) => faults.length > 0);
  const unplaced = citations.filter(({ alsoAt }) => alsoAt);
  const doubted = statements.filter(({ range }) => doubts[range.from]);
  if (!failed.length && !flagged.length && !unplaced.length && !doubted.length) return undefined;

  const ownFaults = ({ faults, range: { from } }: Judged) =>
    doubts[from] ? [...faults, `a reviewer who read its evidence found it ${doubts[from]}`] : faults;
  const allFaults = (statement: Judged) => [
    ...ownFaults(statement),
    ...statement.citations.flatMap((number) => {
      const { verified, alsoAt, quote = '' } = citations[number - 1] ?? {};
      if (verified && !alsoAt) return [];
      return `its quote "${oneLine(quote, 40)}" ${verified ? 'stands in more than one place' : 'failed'}`;
    }),
  ];
  const faulty = statements.filter((statement) => allFaults(statement).length > 0);
  const places = faulty.length > 0 && faulty.length <= MAX_REPLACED ? findInRaw?.() : undefined;
  const replaceable = places && faulty.flatMap(({ range }) => places.get(range.from) ?? []);

  const showQuote = (citation: Citation) => {
    const { source, quote, problem, sourceName, nearest } = citation;
    const line = `- ${oneLine(source, 20)}, "${oneLine(quote, 120)}": ${problem}`;
    const elsewhere = findElsewhere(citation);
    if (elsewhere) return `${line}\n  These words are in ${elsewhere}.`;
    if (!nearest) return sourceName ? `${line}\n  Nothing like it is in ${oneLine(sourceName, 80)}.` : line;
    return `${line}\n  The nearest passage of ${oneLine(sourceName ?? source, 80)}: ${oneLine(nearest, 400)}`;
  };
  const showStatement = (statement: Judged, index: number) => {
    const { text, citations: numbers } = statement;
    const faults = replaceable ? allFaults(statement) : ownFaults(statement);
    const contexts = [...new Set(numbers.flatMap((number) => citations[number - 1]?.context ?? []))];
    const evidence = contexts
      .slice(0, index < LISTED_STATEMENTS ? LISTED_CONTEXTS : 0)
      .map((context) => `\n  Its evidence: ${oneLine(context, 240)}`)
      .join('');
    return `${replaceable ? `${index + 1}:` : '-'} "${oneLine(text, 160)}": ${oneLine(faults.join('; '), 160)}${evidence}`;
  };
  const showPlaces = ({ source, quote, location, alsoAt = [] }: Citation) =>
    `- ${source}, "${oneLine(quote, 120)}": ${oneLine([location, ...alsoAt].join(', '), 600)}`;
  const advice = [
    replaceable ? REPLACE : 'Write the whole answer again.',
    doubted.length > 0 &&
      'Make each statement that the reviewer doubts say what its source says, or cite words that bear it out, or remove it.',
    failed.length > 0 && 'Correct each quote from its source, or remove it and say that the claim is unverified.',
    unplaced.length > 0 &&
      'Say which place you mean, as in <ref src="S3" at="PATH:LINE">, with a <ref> for each if you mean several.',
    flagged.some(({ chart }) => chart === null) &&
      'A chart is a fenced chart block of JSON, as in {"src": "S3", "mark": "bar", "x": "COLUMN", "y": "COLUMN", "color": "COLUMN", "title": "…"}, where color is optional and src is a sql result that was shown whole, with one row for each x and color. Correct the whole block, after a new query if need be, or give a table with <ref>s in its place.',
    flagged.some(({ chart }) => chart !== null) &&
      'Give each figure a <ref> to words that hold it, in its own sentence or row, or work it out with a tool, from numbers that sources gave, and cite the result. Keep its unit, currency, direction and bound, and name its own row and column. A statement can have several <ref>s. Otherwise correct the figure or remove it.',
  ];
  const listed = replaceable ? faulty : statements.filter((statement) => ownFaults(statement).length > 0);
  const repair = [
    ...section('These quotes failed the check:', failed, LISTED_QUOTES, showQuote),
    ...section('These quotes stand in more than one place:', unplaced, LISTED_QUOTES, showPlaces),
    ...section(
      'These statements failed the check:',
      listed,
      replaceable ? MAX_REPLACED : LISTED_STATEMENTS,
      showStatement,
    ),
    advice.filter(Boolean).join(' '),
  ].join('\n');
  return { repair, ...(replaceable && { replaceable }) };
}
