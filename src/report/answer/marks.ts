// Where an answer's footnotes and statements stand in its Markdown.
import { splitCode } from '../../evidence/markdown-code.js';
import { escapeLine } from '../../evidence/render-answer.js';
import type { Chart } from '../../schema/chart.js';
import type { Range } from '../../schema/citation.js';
import type { RunResult } from '../../schema/result.js';
import { isDoubted } from '../summary.js';

/** `citation` is a number from 1, or 0 for a quote past the limit of the check. `statement` is an index. */
export type Mark = Range &
  (
    | { kind: 'footnote'; citation: number }
    | { kind: 'start' | 'end'; statement: number }
    | { kind: 'markdown'; text: string }
    /** Follows its caption. `indent` would start a further line there. */
    | { kind: 'chart'; chart: Chart; indent: string }
  );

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

/** A chart's block gives way to a caption, which takes its footnotes and its standing. One that was refused follows as code. */
function chartMarks(answer: string, { from, to }: Range, chart: Chart | null, [start, end]: Mark[]): Mark[] {
  const block = splitCode(answer.slice(from, to))[0]?.text.trimEnd() ?? '';
  const [, lead = '', fence = ''] = /^([^`~]*)(`*~*)/.exec(block) ?? [];
  const indent = lead.replace(/[^>\t]/g, ' ');
  const blockEnd = to - answer.slice(from + block.length, to).replace(/^[\s>]+/, '').length;
  const caption = chart ? escapeLine(chart.title) : 'This chart was not drawn.';
  const isClosed = /\n[ \t>]*[`~]{3,}$/.test(block);
  const code = `\n${indent}${block.slice(lead.length)}${isClosed ? '' : `\n${indent}${fence}`}\n${indent}`;
  const marks: (Mark | undefined)[] = [
    { kind: 'markdown', from, to: from, text: lead === indent ? `${indent}\n${lead}` : lead },
    start,
    { kind: 'markdown', from, to: blockEnd, text: `**${caption}**${blockEnd < to ? ' ' : ''}` },
    end,
    chart ? { kind: 'chart', from: to, to, chart, indent } : { kind: 'markdown', from: to, to, text: code },
  ];
  return marks.filter((mark) => mark !== undefined);
}

/** Every footnote and chart, and both ends of each statement that is not simply quoted, in the order of the text. */
export function answerMarks(result: Answer): Mark[] {
  const answer = result.answer ?? '';
  const edges = (result.statements ?? []).flatMap((item, statement): Mark[] => {
    const isPlain = item.check === 'quoted' && !isDoubted(item);
    const ends = ({ from, to }: Range): Mark[] => [
      { kind: 'start', from, to: from, statement },
      { kind: 'end', from: to, to, statement },
    ];
    if (item.chart !== undefined) return chartMarks(answer, item.range, item.chart, isPlain ? [] : ends(item.range));
    if (isPlain) return [];
    const range = withoutBlockMarkup(answer, item.range);
    return /[^\s|:=*_-]/.test(answer.slice(range.from, range.to)) ? ends(range) : [];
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
