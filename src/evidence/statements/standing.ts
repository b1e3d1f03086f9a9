import type { Citation, Statement } from '../../schema/citation.js';
import { oneLine } from '../../workflows/rules/text.js';
import { type chartReader, describeClaim } from '../charts.js';
import type { Figure } from '../figures/read.js';
import type { Reading } from '../figures/reading.js';
import type { Marker, Rendered } from '../render-answer.js';
import { claimReader } from './claims.js';
import { Grounds } from './grounds.js';
import { overwrite, type Piece, splitAnswer } from './split.js';

/** A statement, with what the repair request says of it. Failed quotes are listed apart from `faults`. */
export interface Judged extends Statement {
  faults: string[];
}

/** A piece of the answer with the evidence that it gives. */
interface Cited extends Piece {
  markers: Marker[];
  /** Those of what follows it, such as a footnote on a line of its own. */
  borrowed: Marker[];
}

const LISTED_FIGURES = 5;
const LIST = new Intl.ListFormat('en-GB');
/** A number in brackets where a footnote would stand: after a statement's words, with nothing but a stop after it. */
const TYPED_MARKER =
  /(?<=[\p{L}\d%][.”")]{0,2} |[.”"])(?<!\b(?:is|was|are|be|of|to|as|returns?|gives?) )\[(\d{1,3})\](?=[.;]?[ |]{0,3}$)/u;

export function attachMarkers(rendered: Rendered): Cited[] {
  const { answer, markers } = rendered;
  const cited: Cited[] = [];
  let next = 0;
  for (const piece of splitAnswer(rendered)) {
    const first = next;
    while ((markers[next]?.from ?? Infinity) < piece.to) next++;
    const own = markers.slice(first, next);
    const spans = own.map(({ from, to, quoteFrom = from }) => ({ from: quoteFrom - piece.from, to: to - piece.from }));
    const isOnlyTags =
      own.length > 0 && !/[\p{L}\p{N}]/u.test(overwrite(answer.slice(piece.from, piece.to), spans, () => ''));
    const last = cited.at(-1);
    if (last && isOnlyTags && own.every(({ quoteFrom }) => quoteFrom === undefined)) {
      const isAdjacent = last.kind !== 'row' && /^[ \t]*\n?[ \t>]*$/.test(answer.slice(last.to, piece.from));
      if (isAdjacent) last.to = piece.to;
      for (const marker of own) (isAdjacent ? last.markers : last.borrowed).push(marker);
    } else cited.push({ ...piece, markers: own, borrowed: [] });
  }
  // "The limit is 5:" is borne out by the quotation or the code that it leads to.
  for (const [index, piece] of cited.entries()) {
    const following = cited[index + 1];
    const isEvidence = following?.kind === 'code' || following?.markers[0]?.quoteFrom === following?.from;
    if (following && isEvidence && answer[piece.to - 1] === ':') piece.borrowed = following.markers;
  }
  return cited;
}

/** Gives each sentence, list item and table row of an answer its standing. */
export function judgeStatements(
  rendered: Rendered,
  citations: Citation[],
  reading: Reading,
  asked: string[],
  readChart: ReturnType<typeof chartReader>,
): Judged[] {
  const { answer } = rendered;
  const grounds = new Grounds(citations, reading, asked);
  const readClaims = claimReader(rendered);
  return attachMarkers(rendered).flatMap((piece): Judged[] => {
    const { kind, from, to, markers } = piece;
    const all = [...markers, ...piece.borrowed];
    const numbers = [...new Set(all.flatMap(({ number }) => number ?? []))];
    const places = markers.map((marker) => ({ from: marker.from - from, to: marker.to - from }));
    const text = overwrite(answer.slice(from, to), places, () => '\0')
      .replace(/ ?\0/g, '')
      .trim();
    const isTitle = kind === 'heading' || kind === 'header';

    const claims = readClaims(piece, !isTitle && all.length > 0);
    const unsupported = grounds.findUnsupported(claims.figures, markers, isTitle ? 'all' : numbers, claims.scopeOf);
    const figures = unsupported.flatMap(({ claim, reason }) => (reason ? [] : showFigure(answer, claim)));
    const mismatches = unsupported.flatMap(({ claim, reason }) =>
      reason ? `the figure ${showFigure(answer, claim)} ${reason}` : [],
    );
    const citesCommit = numbers.some((number) => citations[number - 1]?.commit);
    const invented = citesCommit ? grounds.commits.findInvented(text) : [];
    const typed = kind === 'code' ? undefined : TYPED_MARKER.exec(text.slice(-80))?.[1];
    const { chart, fault } = (kind === 'code' && readChart(answer.slice(from, to))) || {};
    const faults = [
      fault,
      figures.length > 0 && describeFigures([...new Set(figures)], all.length > 0),
      ...[...new Set(mismatches)].slice(0, LISTED_FIGURES),
      ...invented.map((id) => `no source shows the commit ${id}`),
      typed && citations[Number(typed) - 1] && `the [${typed}] was typed by the model, and is no checked citation`,
    ].filter((fault) => typeof fault === 'string');
    const failures = [
      ...numbers.flatMap((number) => (citations[number - 1]?.verified ? [] : `quote ${number} is not verified`)),
      ...(all.some(({ number }) => number === undefined) ? ['a quote is past the limit, and was not checked'] : []),
    ];
    const problem = oneLine([...failures, ...faults].join('; '), 400);
    const isLeftOut = isTitle || kind === 'code' || !/[\p{L}\p{N}]/u.test(text);
    if (isLeftOut && !problem && !all.length) return [];
    const isSeen = numbers.some((number) => citations[number - 1]?.seen);
    const check = problem ? 'flagged' : isSeen ? 'seen' : numbers.length ? 'quoted' : 'unquoted';
    const drawn = chart !== undefined && { chart, ...(chart && { text: describeClaim(chart) }) };
    return [{ text, range: { from, to }, citations: numbers, check, ...(problem && { problem }), ...drawn, faults }];
  });
}

function showFigure(answer: string, { from, to, whole, moment }: Figure): string {
  if (moment || whole) return moment?.written ?? `${whole}`;
  const sign = /(?<![\p{L}\d])[-−–]?\p{Sc}?$/u.exec(answer.slice(Math.max(0, from - 3), from))?.[0] ?? '';
  return oneLine(sign + answer.slice(from, to).replace(/” \[\d+\]|\*/g, ''), 40);
}

function describeFigures(figures: string[], hasEvidence: boolean): string {
  const more = figures.length - LISTED_FIGURES;
  const list = LIST.format([...figures.slice(0, LISTED_FIGURES), ...(more > 0 ? [`${more} more`] : [])]);
  const subject = figures.length > 1 ? `the figures ${list}` : `the figure ${list}`;
  if (hasEvidence) return `${subject} ${figures.length > 1 ? 'are' : 'is'} not in its evidence`;
  return `${subject} ${figures.length > 1 ? 'have' : 'has'} no evidence`;
}
