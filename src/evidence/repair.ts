import type { Citation } from '../schema/citation.js';
import { oneLine, plural } from '../workflows/rules/text.js';
import type { Cite } from './cite-tags.js';
import type { Judged } from './statements/standing.js';

const LISTED_QUOTES = 20;
const LISTED_STATEMENTS = 20;
const LISTED_CONTEXTS = 3;

function section<Item>(heading: string, items: Item[], most: number, show: (item: Item) => string): string[] {
  if (!items.length) return [];
  const more = items.length > most ? [`- and ${plural(items.length - most, 'other')}`] : [];
  return [heading, ...items.slice(0, most).map(show), ...more];
}

/** The request for the one repair turn, or undefined if the model has nothing to repair. */
export function requestRepair(
  citations: Citation[],
  statements: Judged[],
  findElsewhere: (cite: Cite) => string | undefined,
): string | undefined {
  const failed = citations.filter(({ verified }) => !verified);
  const flagged = statements.filter(({ faults }) => faults.length > 0);
  const unplaced = citations.filter(({ alsoAt }) => alsoAt);
  if (!failed.length && !flagged.length && !unplaced.length) return undefined;

  const showQuote = (citation: Citation) => {
    const { source, quote, problem, sourceName, nearest } = citation;
    const line = `- ${oneLine(source, 20)}, "${oneLine(quote, 120)}": ${problem}`;
    const elsewhere = findElsewhere(citation);
    if (elsewhere) return `${line}\n  These words are in ${elsewhere}.`;
    if (!nearest) return sourceName ? `${line}\n  Nothing like it is in ${oneLine(sourceName, 80)}.` : line;
    return `${line}\n  The nearest passage of ${oneLine(sourceName ?? source, 80)}: ${oneLine(nearest, 400)}`;
  };
  const showStatement = ({ text, faults, citations: numbers }: Judged) => {
    const contexts = [...new Set(numbers.flatMap((number) => citations[number - 1]?.context ?? []))];
    const evidence = contexts
      .slice(0, LISTED_CONTEXTS)
      .map((context) => `\n  Its evidence: ${oneLine(context, 240)}`)
      .join('');
    return `- "${oneLine(text, 160)}": ${oneLine(faults.join('; '), 160)}${evidence}`;
  };
  const showPlaces = ({ source, quote, location, alsoAt = [] }: Citation) =>
    `- ${source}, "${oneLine(quote, 120)}": ${oneLine([location, ...alsoAt].join(', '), 600)}`;
  const advice = [
    'Write the whole answer again.',
    failed.length > 0 && 'Correct each quote from its source, or remove it and say that the claim is unverified.',
    unplaced.length > 0 &&
      'Say which place you mean, as in <ref src="S3" at="PATH:LINE">, with a <ref> for each if you mean several.',
    flagged.length > 0 &&
      'Give each figure a <ref> to words that hold it, in its own sentence or row, or work it out with a tool, from numbers that sources gave, and cite the result. Keep its unit, currency, direction and bound, and name its own row and column. A statement can have several <ref>s. Otherwise correct the figure or remove it.',
  ];
  return [
    ...section('These quotes failed the check:', failed, LISTED_QUOTES, showQuote),
    ...section('These quotes stand in more than one place:', unplaced, LISTED_QUOTES, showPlaces),
    ...section('These statements failed the check:', flagged, LISTED_STATEMENTS, showStatement),
    advice.filter(Boolean).join(' '),
  ].join('\n');
}
