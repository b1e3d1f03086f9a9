import { escapeLine } from '../../evidence/render-answer.js';
import type { Citation } from '../../schema/citation.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import { wasGiven } from '../links.js';
import { shellCommand } from '../next-steps.js';
import { footnote, type Line, type List, NO_ANSWER, outline, type Part, type Span } from '../outline.js';
import { shownQuote, withQueryOnce } from '../quotes.js';
import { type Reportable, standings } from '../summary.js';
import { takeFirst, totalsLine } from '../usage.js';
import { markedAnswer } from './answer.js';
import { codeBlock, inertMarkdown } from './inert.js';
import { withoutStrayLinks } from './links.js';

const MAX_ROWS = 20;
/** Two spaces at the end of a line are a line break. */
const NEXT_LINE = '  \n  ';

const plain = (text: string) => escapeLine(oneLine(text, Infinity));

function span(item: string | Span): string {
  const { text, look, href }: Span = typeof item === 'string' ? { text: item } : item;
  if (look === 'source' && href && /^https?:\/\/[^\s<>\\![]*$/.test(text)) return `<${text}>`;
  if (look === 'passage') return `“${plain(text)}”`;
  if (look === 'strong' || look === 'warning' || look === 'flagged') return `**${plain(text)}**`;
  // The space at either end parts a span from its neighbours.
  return (/^\s/.exec(text)?.[0] ?? '') + plain(text) + (/\S\s+$/.test(text) ? ' ' : '');
}

const line = (spans: Line) => spans.map(span).join('').trim();

/** A run's result, to be read raw in a terminal or in a Markdown viewer. */
export function renderMarkdown(result: Reportable, { commands = true, quotes = true } = {}): string {
  const { title, rest, earlier, standing, sections } = outline(result, 'md');
  const blocks = [
    `# ${plain(title)}`,
    rest && `> ${plain(rest)}`,
    ...earlier.map((question) => `Earlier question: ${plain(question)}`),
    ...standing.flatMap((item) => [
      (item.kind === 'notice' ? 'Note: ' : '') + line(item.line),
      ...((commands && item.commands) || []).map(
        (step) => `${plain(step.purpose)}:\n\n${codeBlock(oneLine(shellCommand(step), Infinity), 'sh')}`,
      ),
    ]),
    result.answer === null ? NO_ANSWER : markedAnswer(result, result.answer),
    ...sections
      .filter(({ id }) => quotes || id !== 'quotes')
      .flatMap(({ id, title, parts }) => [
        id === 'run' ? '---' : `## ${title}`,
        ...parts.map((item) => part(item, result)),
      ]),
  ];
  // Notices and failed quotes can hold an address that the model wrote, too.
  return inertMarkdown(withoutStrayLinks(printable(`${blocks.filter(Boolean).join('\n\n')}\n`), wasGiven(result)));
}

function part(item: Part, result: Reportable): string {
  switch (item.kind) {
    case 'text':
      return line(item.line);
    case 'json':
      return codeBlock(item.text, 'json');
    case 'list':
      return list(item);
    case 'flags':
      return standings(result)
        .flatMap(({ flag }) => (flag ? `- [flag ${flag.number}] ${plain(flag.problem)}` : []))
        .join('\n');
    case 'footnotes':
      return result.citations.map(quote).join('\n');
    case 'usage':
      return `${totalsLine(result)}\n\nRun ${plain(result.id)} · ${plain(result.model)}`;
  }
}

function list({ title, rows, warn }: List): string {
  const { shown, more = '' } = takeFirst(rows, MAX_ROWS);
  if (!warn) return `${plain(title)}: ${shown.map(({ name }) => line([name])).join(', ')}. ${more}`.trimEnd();
  const items = shown.map(({ name, remark }) => `- ${line([name])}${remark ? `: ${plain(remark)}` : ''}`);
  return `**${plain(title)}:**\n\n${items.join('\n')}\n\n${more}`.trimEnd();
}

function quote(citation: Citation, index: number, citations: Citation[]): string {
  const { problem, excerpt, place, details, remarks } = footnote(withQueryOnce(citation, citations), 'md');
  const lines = [`- [${index + 1}] “${plain(shownQuote(citation))}”`];
  if (problem === undefined) {
    const { before, quoted, after } = excerpt;
    const context = (before + quoted + after).trim().replace(/\n+/g, ' ↵ ');
    const isLabelled = !citation.rows && citation.context?.includes(quoted) === false;
    if (isLabelled || /[\p{L}\p{N}]/u.test(before + after)) lines.push(`In context: “${plain(context)}”`);
    lines.push(`— ${[line([place]), ...details.map(plain)].join(', ')}`);
  } else {
    lines.push(`**Unverified:** ${plain(problem)}`);
  }
  return [...lines, ...remarks.map((remark) => `${plain(remark.label)}: ${line(remark.line)}`)].join(NEXT_LINE);
}
