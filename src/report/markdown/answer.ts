import { escapeLine } from '../../evidence/render-answer.js';
import type { Chart } from '../../schema/chart.js';
import { printable } from '../../workflows/rules/text.js';
import { answerMarks, isData, splice } from '../answer/marks.js';
import { tableOf } from '../chart/words.js';
import { neverRead, wasGiven } from '../links.js';
import { type Reportable, standings, UNQUOTED_SIGN } from '../summary.js';
import { closeFence, codeBlock } from './inert.js';
import { type Edit, hasStrayLink, type Links, linkEdits } from './links.js';

/** Finds the marks that call for a reader's attention. */
export const WARNING_MARK = /\[(?:flag\s+\d+|(?:\d+,\s+)?unverified|not\s+read|model's\s+opinion:[a-z\s]+)\]/g;

function chartTable(chart: Chart, indent: string): string {
  const [head = [], ...rows] = tableOf(chart).map((row) => row.map((cell) => escapeLine(cell)));
  const rule = head.map((_, column) => (column === head.length - 1 ? '--:' : '---'));
  return ['', ...[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`), '']
    .map((line) => `\n${indent}${line}`)
    .join('');
}

function statementMarks(result: Reportable, links: Links): Edit[] {
  const statements = standings(result);
  return answerMarks(result).flatMap((mark) => {
    if (mark.kind === 'markdown' || mark.kind === 'chart') {
      const text = mark.kind === 'chart' ? chartTable(mark.chart, mark.indent) : mark.text;
      return { from: mark.from, to: mark.to, text: splice(text, linkEdits(text, links), (edit) => edit.text) };
    }
    const statement = mark.kind === 'end' && statements[mark.statement];
    if (!statement) return [];
    const { check, flag, opinion } = statement;
    const signs = [
      check === 'unquoted' && UNQUOTED_SIGN,
      check === 'seen' && '[seen]',
      flag && `[flag ${flag.number}]`,
      opinion && `[model's opinion: ${opinion}]`,
    ];
    return { from: mark.to, to: mark.to, text: ` ${signs.filter(Boolean).join(' ')}` };
  });
}

/** The answer's own Markdown, with a mark after each statement that is not simply quoted and each unread link. */
export function markedAnswer(result: Reportable, answer: string): string {
  if (isData(answer)) return codeBlock(printable(answer.trim()), 'json');
  const links = { isGiven: wasGiven(result), isUnread: neverRead(result) };
  const edits = [...linkEdits(answer, links), ...statementMarks(result, links)].sort(
    (a, b) => a.from - b.from || a.to - b.to,
  );
  const marked = closeFence(printable(splice(answer, edits, ({ text }) => text)).trimEnd());
  return hasStrayLink(marked, links) ? codeBlock(marked, 'text') : marked;
}
