import { escapeLine } from '../../core/evidence/render-answer.js';
import type { Citation } from '../../core/run/result.js';
import { oneLine, plural, printable, toJson } from '../../core/text.js';
import { nextSteps, shellCommand } from '../next-steps.js';
import { describePlace, describeProblem, inContext } from '../quotes.js';
import {
  countStatements,
  describeQuestion,
  describeQuotes,
  describeReview,
  describeStatus,
  flaggedStatements,
  NO_ANSWER,
  NO_OUTPUT,
  type Reportable,
  UNQUOTED_SIGN,
  WHAT_A_CHECK_PROVES,
} from '../summary.js';
import { groupSources, takeFirst, totalsLine } from '../usage.js';
import { markedAnswer } from './answer.js';
import { codeBlock, inertMarkdown } from './inert.js';

const MAX_SOURCES = 20;
/** Two spaces at the end of a line are a line break. */
const NEXT_LINE = '  \n  ';

const plain = (text: string) => escapeLine(oneLine(text, Infinity));
const address = (text: string) => (/^https?:\/\/[^\s<>\\![]*$/.test(text) ? `<${text}>` : plain(text));
const section = (title: string, blocks: string[]) => (blocks.some(Boolean) ? [`## ${title}`, ...blocks] : []);

/** A run's result, to be read raw in a terminal or in a Markdown viewer. */
export function renderMarkdown(result: Reportable, { commands = true } = {}): string {
  const { title, rest, earlier } = describeQuestion(result);
  const { headline, why } = describeStatus(result);
  const steps = commands ? nextSteps(result) : [];
  const review = describeReview(result);
  const blocks = [
    `# ${plain(title)}`,
    rest && `> ${plain(rest)}`,
    ...earlier.map((question) => `Earlier question: ${plain(question)}`),
    `**${headline}.** ${plain(why)}`.trimEnd(),
    ...steps.map((step) => `${plain(step.purpose)}:\n\n${codeBlock(oneLine(shellCommand(step), Infinity), 'sh')}`),
    counts(result),
    review && plain(review),
    ...result.notices.map((notice) => `Note: ${plain(notice)}`),
    ...(result.answer === null ? [NO_ANSWER] : [markedAnswer(result, result.answer), ...evidence(result)]),
    ...section('Sources', sources(result)),
    '---',
    totalsLine(result),
    `Run ${plain(result.id)} · ${plain(result.model)}`,
  ];
  return inertMarkdown(printable(`${blocks.filter(Boolean).join('\n\n')}\n`));
}

function counts(result: Reportable): string | undefined {
  const count = countStatements(result);
  if (!count) return undefined;
  const unquoted = `${count.unquoted} unquoted${count.unquoted ? ` (marked ${UNQUOTED_SIGN})` : ''}`;
  const flagged = count.flagged ? `**${count.flagged} flagged**` : '0 flagged';
  return `${count.total}: ${count.quoted} quoted, ${unquoted}, ${flagged}.`;
}

function evidence(result: Reportable): string[] {
  const { output, citations } = result;
  const { verdict, sound } = describeQuotes(result);
  const caveat = citations.some(({ verified }) => verified) ? `\n${WHAT_A_CHECK_PROVES}` : '';
  const flags = [...flaggedStatements(result).values()].map(
    ({ number, problem }) => `- [flag ${number}] ${plain(problem)}`,
  );
  const value = output === null ? NO_OUTPUT : codeBlock(toJson(output, 2), 'json');
  return [
    ...section('Output', output === undefined ? [] : [value]),
    ...section('Flagged statements', [flags.join('\n')]),
    ...section('Quotes', [(sound ? verdict : `**${verdict}**`) + caveat, citations.map(quote).join('\n')]),
  ];
}

function quote(citation: Citation, index: number): string {
  const lines = [`- [${index + 1}] “${plain(citation.quote)}”`];
  if (citation.verified) {
    const { name, details } = describePlace(citation);
    const { before, quoted, after } = inContext(citation);
    const context = (before + quoted + after).trim().replace(/\n+/g, ' ↵ ');
    const isLabelled = citation.context?.includes(quoted) === false;
    if (isLabelled || /[\p{L}\p{N}]/u.test(before + after)) lines.push(`In context: “${plain(context)}”`);
    lines.push(`— ${[address(name), ...details.map(plain)].join(', ')}`);
  } else {
    lines.push(`**Unverified:** ${plain(describeProblem(citation))}`);
    if (citation.nearest) lines.push(`Nearest passage: “${plain(citation.nearest)}”`);
  }
  return lines.join(NEXT_LINE);
}

function sources(result: Reportable): string[] {
  const read = groupSources(result).map(({ title, items }) => {
    const { shown, more = '' } = takeFirst(items, MAX_SOURCES);
    return `${title}: ${shown.map(({ source }) => address(source)).join(', ')}. ${more}`.trimEnd();
  });
  const { unread = [] } = result;
  if (unread.length === 0) return read;
  const { shown, more = '' } = takeFirst(unread, MAX_SOURCES);
  const items = shown.map(({ source, reason }) => `- ${address(source)}: ${plain(reason)}`);
  return [...read, `**${plural(unread.length, 'source')} could not be read:**`, items.join('\n'), more];
}
