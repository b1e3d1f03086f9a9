import type { Citation, Provenance } from '../../schema/citation.js';
import { sizeOf } from './arithmetic.js';
import { spellDates } from './dates.js';
import { type Figure, readFigures } from './read.js';
import { lineOf, placeOf, type Reading } from './reading.js';
import { allowScales, cellTexts, isRow, readPassage, shiftFigures } from './tables.js';
import { PERCENT_OR_POINTS } from './units.js';

/** The figures that a tool worked out. One that the call typed into the result proves nothing. */
export function readResult(text: string, { inputs = [], chain, typed = chain ? [] : inputs }: Provenance): Figure[] {
  const sizes = new Set(typed.flatMap((literal) => [sizeOf(literal), ...(literal.match(/\d{3,}/g) ?? []).map(Number)]));
  const texts = typed.filter((literal) => /\d/.test(literal) && Number.isNaN(sizeOf(literal)));
  const headerEnd = text.indexOf('\n');
  const isTyped = ({ from, to, values: [first], scale }: Figure) => {
    const cell = text.slice(text.lastIndexOf('|', from) + 1, text.indexOf('|', to) >>> 0);
    // A column with no name of its own is headed by its expression.
    const isExpression = from < headerEnd && /\w\(|^ ?\(/.test(cell);
    const size = Math.abs(first?.value ?? 0) / (scale?.factor ?? 1);
    return isExpression || sizes.has(size) || texts.some((literal) => cell.includes(literal));
  };
  const figures = readPassage(text).filter((figure) => !isTyped(figure));
  return inputs.some((input) => sizeOf(input) === 100)
    ? allowScales(figures, [{ factor: 1, unit: PERCENT_OR_POINTS }])
    : figures;
}

const FILE_CELL = /(?<=^\| )[^|\n]+\.[a-z]\w{1,4}(?= \|)/gm;
const CLAUSE_START =
  /^[ |]*(?=\d{1,2}(?:\.\d{1,2}){1,3}\.?[ |]+\p{Lu}[^|\n]{40})|\n\(?(?=\d{1,2}(?:\.\d{1,2})*[.)] )/gmu;
const CLAUSE_NUMBER = /^[\s|#]*(?:(?:section|article|clause|§) ?)?(\d{1,3}(?:\.\d{1,3}){0,3})\.?(?=[\s|]+\p{Lu}|$)/gimu;

/** The dates in the names of a quote's file, sheet and heading. */
function readNames(citation: Citation): Figure[] {
  const { location, files = [], inputs, sheet, heading } = citation;
  const place = placeOf(location ?? '');
  const paths = inputs ? [...files.map(({ path }) => path), ...(citation.context?.match(FILE_CELL) ?? [])] : [place];
  const named = [...paths, sheet ?? '', heading ?? ''].map(spellDates).join('; ');
  const dates = readFigures(named).flatMap(({ moment, from, to }) =>
    moment?.kind === 'date' ? moment.written : (/^(?:19|20)\d\d$/.exec(named.slice(from, to)) ?? []),
  );
  return readFigures([...new Set(dates)].join('; '));
}

/** The numbers of a quote's page, row, line and clause, by which a statement may name its place. */
export function readPlace({ location, inputs, heading, page, row }: Citation, reading: Reading): Figure[] {
  const [place, line] = [placeOf(location ?? ''), lineOf(location ?? '')];
  const above = line && !inputs ? reading.blocksAt(place).filter((block) => (block.line ?? Infinity) <= line) : [];
  const numbered = above.findLast(({ text }) => text.search(CLAUSE_NUMBER) >= 0)?.text ?? '';
  const clauses = Array.from(`${numbered}\n${heading ?? ''}`.matchAll(CLAUSE_NUMBER), ([, number = '']) => [
    number,
    number.split('.')[0],
  ]);
  const numbers = [page, row, line, ...clauses.flat()].flatMap((number) => (number ? `section ${number}` : []));
  return readFigures(numbers.join('; ')).map((figure) => ({ ...figure, kind: 'hint' }));
}

/** The figures that a verified quote vouches for: those of its sentence or row, and its source's and commit's dates. */
export function readEvidence(citation: Citation, reading: Reading, commitHeader = ''): Figure[] {
  const { context, quote, location, inputs } = citation;
  if (location === null) return [];
  const blank = (part: string) => ' '.repeat(part.length);
  const text = (context ?? quote)
    .replace(/~~[^~\n]{1,500}~~/g, blank)
    // Where numbered clauses were set as a table, the first of them passes for its header.
    .replace(/^(?=.*\|[^|\n]{120})\|.*(?=\n)/, (first) =>
      (citation.highlight?.from ?? 0) > first.length ? blank(first) : first,
    );
  const found = isRow(text) && !text.includes('\n') ? reading.findHeader(citation) : '';
  const header = cellTexts(found.trimEnd().split('\n').at(-1) ?? '').length === cellTexts(text).length ? found : '';
  const inside = inputs ? readResult(text, citation) : shiftFigures(readPassage(header + text), -header.length);
  const outside = [...readNames(citation), ...readFigures(commitHeader)];
  // The 7.7 that starts a clause rounds to nothing.
  const clauses = Array.from(text.matchAll(CLAUSE_START), ({ index, 0: lead }) => index + lead.length);
  const named = inside.map((figure) =>
    clauses.includes(figure.from) ? { ...figure, exact: true, label: 'place section' } : figure,
  );
  return [...named, ...outside.map((figure) => ({ ...figure, from: -1, to: -1 }))];
}
