// What a reviewer needs besides a statement and its evidence: what stands around each.

import type { Citation, Range, Statement } from '../schema/citation.js';
import type { Source } from '../schema/tool-output.js';
import type { ReviewContext } from '../workflows/rules/run/review.js';
import { jsonBytes, oneLine } from '../workflows/rules/text.js';
import { lineAt } from './quotes/attempt.js';
import { locate, type Passage, splitPassages } from './quotes/passages.js';
import { QuoteSearch } from './quotes/search.js';
import { remember } from './remember.js';
import type { Rendered } from './render-answer.js';
import { sentenceEnds } from './sentences.js';
import { overwrite } from './statements/split.js';
import { attachMarkers } from './statements/standing.js';

type Setting = NonNullable<ReviewContext['sources']>[number];

const LABEL_CHARS = 200;
/** On each side of a quote: the rest of its sentence and the next, within this many characters. */
const SIDE_CHARS = 500;
/** A chart's title is judged by all of its rows. */
const CHART_CHARS = 20_000;
/** Keeps the check's result within a payload. Statements past it, several hundred in, are reviewed by their evidence alone. */
const MAX_BYTES = 400_000;
const HEADING = /^#{1,6} +(.*)/gm;

const tidy = (text: string, chars = LABEL_CHARS) => oneLine(text, chars).toWellFormed() || undefined;
const headingsIn = ({ format }: Passage, text: string) =>
  format === 'prose' || format === 'html' ? [...text.matchAll(HEADING)].map(([, words]) => words) : [];

/** The first line of each document whose start the run was shown, or a page's first heading. */
function findTitles(sources: Source[]): Map<string, string | undefined> {
  const titles = new Map<string, string | undefined>();
  for (const passage of sources.flatMap(splitPassages)) {
    const { place, line, format, text } = passage;
    if (titles.get(place) || (line ?? 1) > 1 || format === 'code') continue;
    const opening = /^(?!--- |\[margin\] ).*\p{L}.*/mu.exec(text.slice(0, 2000))?.[0];
    const title = line === undefined ? headingsIn(passage, text)[0] : opening?.replace(/^#+ /, '');
    titles.set(place, title && tidy(title));
  }
  return titles;
}

/** A quote that was kept over a summary, or handed up by a sub-agent, has only its place and its heading. */
function settingFinder(sources: Source[]): (citation: Citation) => Setting {
  const titles = findTitles(sources);
  const searchOf = remember(
    (label: string) => new QuoteSearch(sources.filter(({ id }) => id === label).flatMap(splitPassages)),
  );
  return remember((citation: Citation) => {
    const { source, quote, location, heading, sheet } = citation;
    const name = (location ?? '').replace(/:\d+$/, '');
    const title = [titles.get(name), tidy(name, 2 * LABEL_CHARS)].filter(Boolean).join(', in ');
    const line = Number(location?.slice(name.length + 1)) || undefined;
    const match = searchOf(source)
      .find(quote, ({ place }) => line === undefined || place === name, line)
      .find(({ passage, view, from }) => locate(passage, lineAt(view, from), 0).location === location);
    if (!match) return { title, heading: heading ?? sheet };
    if (citation.rows) return { title, after: oneLine(match.passage.text, CHART_CHARS) };

    const { passage, view, from, to } = match;
    const above = passage.text.split('\n', lineAt(view, from)).join('\n');
    const start = Math.max(0, from - SIDE_CHARS);
    const near = view.text.slice(start, to + SIDE_CHARS);
    const ends = sentenceEnds(near).map((end) => start + end);
    const first = ends.filter((end) => end <= from).at(-2) ?? start;
    const last = ends.filter((end) => end >= to)[1] ?? to + SIDE_CHARS;
    return {
      title,
      heading: heading ?? sheet ?? tidy(headingsIn(passage, above).at(-1) ?? ''),
      before: tidy(view.text.slice(first, from), SIDE_CHARS),
      after: tidy(view.text.slice(to, last), SIDE_CHARS),
    };
  });
}

/** The context of each quoted statement, by where it starts. */
export function reviewContexts(
  rendered: Rendered,
  statements: Statement[],
  citations: Citation[],
  sources: Source[],
): Record<number, ReviewContext> {
  const plain = overwrite(rendered.answer, rendered.markers, ({ length }) => ' '.repeat(length));
  const show = (range?: Range) => range && tidy(plain.slice(range.from, range.to), 2 * LABEL_CHARS);
  const quoted = new Map(
    statements.filter(({ check }) => check === 'quoted' || check === 'seen').map((each) => [each.range.from, each]),
  );
  const settingOf = settingFinder(sources);
  const contexts: Record<number, ReviewContext> = {};
  const headings: Range[] = [];
  let [previous, opener]: (Range | undefined)[] = [];
  let bytes = 0;
  for (const piece of attachMarkers(rendered)) {
    const lead =
      plain
        .slice(Math.max(0, piece.from - 20), piece.from)
        .split('\n')
        .at(-1) ?? '';
    const isItem = /(?:[-*+•]|\d[.)]) +$/.test(lead);
    const statement = quoted.get(piece.from);
    if (statement && bytes < MAX_BYTES) {
      const under = [...headings, isItem || piece.header ? opener : undefined, piece.header].flatMap(
        (range) => show(range) ?? [],
      );
      const context = {
        under: under.length > 0 ? under : undefined,
        previous: isItem || piece.header ? undefined : show(previous),
        sources: statement.citations.flatMap((number) => citations[number - 1] ?? []).map(settingOf),
      };
      contexts[piece.from] = context;
      bytes += jsonBytes(context);
    }
    if (piece.kind === 'heading') {
      headings.length = Math.max(0, lead.split('#').length - 2);
      headings.push(piece);
      opener = undefined;
    } else if (piece.kind === 'sentence' && !isItem && !lead.trim()) opener = undefined;
    if (piece.kind === 'sentence' && !isItem && plain.slice(piece.from, piece.to).trimEnd().endsWith(':'))
      opener = piece;
    previous = piece.kind === 'sentence' ? piece : undefined;
  }
  return contexts;
}
