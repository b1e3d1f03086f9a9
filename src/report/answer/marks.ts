// Where an answer's footnotes and statements stand in its Markdown.
import type { Range } from '../../schema/citation.js';
import type { RunResult } from '../../schema/result.js';
import { isDoubted } from '../summary.js';

/** `citation` is a number from 1, or 0 for a quote past the limit of the check. `statement` is an index. */
export type Mark = Range & ({ kind: 'footnote'; citation: number } | { kind: 'start' | 'end'; statement: number });

export type Answer = Pick<RunResult, 'answer' | 'citations' | 'statements'>;

/** Release 0.1 recorded no positions. It made sure that only a cite could take this form. */
const RELEASE_01_MARKER = /(?<=” )\[(?:(\d+)(?:, unverified)?|unverified)\]/g;
/** What opens a quotation, a list item, a heading or a table row. */
const BLOCK_SYNTAX = /^(?:\s|>|\||(?:[-*+]|\d{1,9}[.)]|#{1,6})(?=\s))*/;
const FENCE = /^[ \t>]*(?:```|~~~)/m;

function footnotes({ answer, citations, statements }: Answer): Mark[] {
  if (statements) {
    return citations.flatMap(({ markers = [] }, index) =>
      markers.map(({ from, to }): Mark => ({ kind: 'footnote', from, to, citation: index + 1 })),
    );
  }
  return Array.from((answer ?? '').matchAll(RELEASE_01_MARKER), ({ 0: marker, 1: number = 0, index }) => ({
    kind: 'footnote',
    from: index,
    to: index + marker.length,
    citation: Number(number),
  }));
}

/** A statement without the Markdown of its block, which would stop working if something came before or after it. */
function withoutBlockMarkup(answer: string, { from, to }: Range): Range {
  const whole = answer.slice(from, to);
  const lastLine = whole.lastIndexOf('\n') + 1;
  // A block of code is marked on the line of footnotes that follows it.
  if (lastLine > 0 && whole.search(FENCE) === 0) return withoutBlockMarkup(answer, { from: from + lastLine, to });
  const startsLine = /^[\s>]*$/.test(answer.slice(answer.lastIndexOf('\n', from) + 1, from));
  const start = startsLine ? (BLOCK_SYNTAX.exec(whole)?.[0].length ?? 0) : 0;
  const prose = whole.slice(0, FENCE.exec(whole)?.index).trimEnd();
  const end = prose.endsWith('|') && !prose.endsWith('\\|') ? prose.slice(0, -1).trimEnd().length : prose.length;
  return { from: from + start, to: from + end };
}

/** Every footnote, and both ends of each statement that is not simply quoted, in the order of the text. */
export function answerMarks(result: Answer): Mark[] {
  const answer = result.answer ?? '';
  const edges = (result.statements ?? []).flatMap((item, statement): Mark[] => {
    if (item.check === 'quoted' && !isDoubted(item)) return [];
    const { from, to } = withoutBlockMarkup(answer, item.range);
    if (!/[^\s|:=*_-]/.test(answer.slice(from, to))) return [];
    return [
      { kind: 'start', from, to: from, statement },
      { kind: 'end', from: to, to, statement },
    ];
  });
  return [...edges, ...footnotes(result)].sort((a, b) => a.from - b.from || a.to - b.to);
}

/** The text with each range replaced. `between` is applied to what lies between them. */
export function splice<Edit extends Range>(
  text: string,
  edits: Edit[],
  replace: (edit: Edit, index: number) => string,
  between = (part: string) => part,
): string {
  let done = 0;
  const parts = edits.map((edit, index) => {
    const before = text.slice(done, edit.from);
    done = Math.max(done, edit.to);
    return between(before) + replace(edit, index);
  });
  return parts.join('') + between(text.slice(done));
}

/** An answer that is JSON is shown as it is: Markdown would take its stars and backslashes. */
export function isData(answer: string): boolean {
  try {
    return /^\s*[[{]/.test(answer) && typeof JSON.parse(answer) === 'object';
  } catch {
    return false;
  }
}
