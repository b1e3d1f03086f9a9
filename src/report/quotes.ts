// What every format says about one quote, as plain text.

import type { Citation, KeptPicture } from '../schema/citation.js';
import { formatTime } from '../workflows/rules/format.js';
import { plural } from '../workflows/rules/text.js';
import { isWebAddress } from './links.js';

const SLIDES = /\.(?:pp[ts][xm]?|odp)(?:[?#].*)?$/i;
const BAR = / ?(?<!\\)\| ?/g;
/** The digits of a quotient past the first four that matter. They are cut, not rounded, so what shows is quoted. */
const LONG_FRACTION = /(?<=\d\.0*[1-9]\d{3})\d{5,}(?![\d.eE])/g;
const COMMIT_CHARS = 10;

export interface Provenance {
  /** A path, an address or a tool call. */
  name: string;
  href?: string;
  /** As in `page 3` and `fetched 2026-01-02 03:04 UTC`. */
  details: string[];
}

/** Git's tools put the commit into the location of a message or a removed line, and it is shown once. */
function withoutCommit(location: string, commit: string | undefined): string {
  if (!commit) return location;
  if (location.startsWith(`files of ${commit}:`)) return 'Files changed';
  return location.startsWith(`commit ${commit}:`) ? 'Commit message' : location.replace(`@${commit}:`, ':');
}

/** Where a verified quote is from, in the terms of a person who opens its source. */
export function describePlace(citation: Citation): Provenance {
  const { location, page, sheet, row, heading, commit, ocr, fetchedAt, changed } = citation;
  const shortCommit = commit?.slice(0, COMMIT_CHARS);
  const place = withoutCommit(location ?? '', shortCommit);
  const onWeb = isWebAddress(place);
  // The lines of a document are those of its converted text, which no viewer shows.
  const name = !onWeb && (page || sheet || heading || ocr) ? place.replace(/:\d+$/, '') : place;
  const unit = SLIDES.test(name) ? 'slide' : 'page';
  const details = [
    page && `${unit} ${page}`,
    sheet && `sheet ${sheet}`,
    row && `row ${row}`,
    heading && `under “${heading}”`,
    shortCommit && `commit ${shortCommit}`,
    citation.seen && `${citation.inputs ? 'rests on what was ' : ''}read from a picture by a model, which can misread`,
    ocr && 'read by OCR, which can misread',
    fetchedAt && `fetched ${formatTime(fetchedAt)}`,
    changed && 'changed or removed since it was read',
  ];
  const fragment = page && unit === 'page' && !place.includes('#') ? `#page=${page}` : '';
  return {
    name,
    href: onWeb ? place + fragment : undefined,
    details: details.filter((text) => typeof text === 'string'),
  };
}

/** What a reader must know to judge a verified quote, beyond its place. */
export function describeDoubts({ notes = [], alsoAt }: Citation): { label: string; text: string }[] {
  return [
    ...(notes.length > 0 ? [{ label: 'How it was read', text: notes.join(' ') }] : []),
    ...(alsoAt ? [{ label: 'The answer may instead mean the same words at', text: alsoAt.join(', ') }] : []),
  ];
}

/** Why a quote failed, with the name of its source. */
export function describeProblem({ source, sourceName, problem }: Citation): string {
  if (problem === undefined) return `not found in ${sourceName ?? source}`;
  if (!sourceName || problem.includes(sourceName)) return problem;
  // A label such as S3 means something only to the model.
  const named = problem.replace(/\bS\d+\b/g, (label) => (label === source ? sourceName : label));
  return named === problem ? `${sourceName}: ${problem}` : named;
}

export const PICTURE_ALT = 'The picture that the model was shown';

/** The address of a stored picture. Its type and data are not taken on trust. */
export const pictureUrl = ({ type, data }: KeptPicture) =>
  `data:image/${type === 'image/png' ? 'png' : 'jpeg'};base64,${data.replace(/[^\w+/=]/g, '')}`;

export interface Excerpt {
  before: string;
  quoted: string;
  after: string;
}

/** A table row under its header, with each cell after its column's name. Any other excerpt stays as it is. */
function labelCells(excerpt: Excerpt): Excerpt {
  const [, header, before] = /^(\|.*\|)\n *(\|.*|)$/.exec(excerpt.before) ?? [];
  if (header === undefined || before === undefined) return excerpt;
  const names = header.split(BAR).slice(1, -1);
  const after = excerpt.after.trimEnd();
  const row = (before + excerpt.quoted + after).trim();
  if (!/^\|.*\|$/.test(row) || row.split(BAR).length !== names.length + 2) return excerpt;
  let column = 0;
  const label = (part: string) =>
    part.replace(BAR, () => {
      const name = names[column++];
      return name === undefined ? '' : `${column > 1 ? ' · ' : ''}${name && `${name}: `}`;
    });
  return { before: label(before), quoted: label(excerpt.quoted), after: label(after) };
}

/** The source's sentence or row, cut at the ends of the quote. Only the quote, where no more was kept. */
export function splitContext({ quote, context, highlight, inputs, rows }: Citation): Excerpt {
  if (rows)
    return { before: '', quoted: `${plural(rows, 'row')} of ${quote.split(BAR).slice(1, -1).join(', ')}`, after: '' };
  const whole = context !== undefined && highlight;
  const [text, { from, to }] = whole ? [context, highlight] : [quote, { from: 0, to: quote.length }];
  const tails = inputs ? [...text.matchAll(LONG_FRACTION)] : [];
  const piece = (start: number, end = text.length) =>
    text.slice(start, end).replace(/\d/g, (digit, offset) => {
      const at = start + offset;
      const tail = tails.find(({ index, 0: digits }) => at >= index && at < index + digits.length);
      return tail ? (at === tail.index ? '…' : '') : digit;
    });
  return { before: piece(0, from), quoted: piece(from, to), after: piece(to) };
}

/** The same on one line, for where no table can be drawn. */
export const inContext = (citation: Citation) => labelCells(splitContext(citation));

/** A computed value's quote, as short as its context. */
export const shownQuote = (citation: Citation) => inContext({ ...citation, context: undefined }).quoted;

/** A query is spelled out at its first quote, and the later ones point there. */
export function withQueryOnce(citation: Citation, citations: Citation[]): Citation {
  const { location, inputs, files } = citation;
  const first = inputs && files?.length ? citations.findIndex((other) => other.location === location) : -1;
  return first === -1 || citations[first] === citation
    ? citation
    : { ...citation, location: `the query of quote ${first + 1}` };
}
