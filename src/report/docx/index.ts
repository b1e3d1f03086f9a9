import { Document, Footer, Packer, PageNumber, Paragraph, type ParagraphChild, TextRun } from 'docx';
import { formatTime } from '../../core/format.js';
import type { Report } from '../../core/run/report.js';
import { plural, toJson } from '../../core/text.js';
import { nextSteps, shellCommand } from '../next-steps.js';
import {
  countStatements,
  describeQuestion,
  describeQuotes,
  describeReview,
  describeStatus,
  flaggedStatements,
  NO_ANSWER,
  NO_OUTPUT,
  WHAT_A_CHECK_PROVES,
} from '../summary.js';
import { allSubAgents, describeSpending, describeSubAgent, groupSources, takeFirst, totalsLine } from '../usage.js';
import { AnswerWriter } from './answer.js';
import { COLOURS, LOOKS, MONO, paragraph, runs, STYLES, sourceName, xmlSafe } from './text.js';

const MAX_ROWS = 100;

const section = (title: string, body: Paragraph[], style = 'Heading1') =>
  body.length > 0 ? [paragraph(style, title), ...body] : [];

function list<Item>(title: string, items: Item[], row: (item: Item) => (string | ParagraphChild[])[]): Paragraph[] {
  const { shown, more } = takeFirst(items, MAX_ROWS);
  const rows = [...shown.map(row), ...(more ? [[more]] : [])].map((parts) => paragraph('Note', ...parts));
  return section(title, rows, 'Heading3');
}

export function writeDocument(report: Report): Promise<Buffer> {
  const { output } = report;
  const value = output === null ? paragraph('Note', NO_OUTPUT) : paragraph('Code', toJson(output, 2));
  const flags = [...flaggedStatements(report).values()].map(({ number, problem }) =>
    paragraph(undefined, runs(`Flag ${number}: `, LOOKS.warning), problem),
  );
  const children = [
    ...head(report),
    ...(report.answer === null ? [paragraph(undefined, NO_ANSWER)] : new AnswerWriter(report).write()),
    ...section('Output', output === undefined ? [] : [value]),
    ...section('Flagged statements', flags),
    ...section('Sources', sources(report)),
    ...section('The run', usage(report)),
  ];
  const pageNumber = new Paragraph({
    style: 'Note',
    alignment: 'center',
    children: [new TextRun({ children: [PageNumber.CURRENT] })],
  });
  const document = new Document({
    title: xmlSafe(describeQuestion(report).title),
    creator: 'dogged',
    lastModifiedBy: 'dogged',
    styles: STYLES,
    sections: [{ children, footers: { default: new Footer({ children: [pageNumber] }) } }],
  });
  return Packer.toBuffer(document);
}

function head(report: Report): Paragraph[] {
  const { title, rest, earlier } = describeQuestion(report);
  const { headline, why } = describeStatus(report);
  const { verdict, sound } = describeQuotes(report);
  const review = describeReview(report);
  const unread = report.unread?.length ?? 0;
  const caveat = report.citations.some(({ verified }) => verified) ? ` ${WHAT_A_CHECK_PROVES}` : '';
  const when = report.endedAt ? formatTime(report.endedAt) : `started ${formatTime(report.startedAt)}`;
  const notes = [
    ...(rest ? [[rest]] : []),
    ...earlier.map((question) => [`Earlier question: ${question}`]),
    [runs(`${headline}.`, report.status === 'done' ? { bold: true } : LOOKS.warning), ` ${why}`],
    ...nextSteps(report).map((step) => [`${step.purpose}: `, runs(shellCommand(step), { font: MONO })]),
    ...statementCounts(report),
    ...(report.answer === null ? [] : [[runs(verdict, sound ? {} : { color: COLOURS.warn }), caveat]]),
    ...(review ? [[review]] : []),
    ...(unread ? [[runs(`${plural(unread, 'source')} could not be read.`, { color: COLOURS.warn })]] : []),
    ...report.notices.map((notice) => [`Note: ${notice}`]),
  ];
  return [
    paragraph('Note', `Research report · ${when}`),
    paragraph('Title', title),
    ...notes.map((parts) => paragraph('Note', ...parts)),
    new Paragraph({ border: { top: { style: 'single', size: 4, color: COLOURS.rule } }, spacing: { after: 0 } }),
  ];
}

function statementCounts(report: Report): (string | ParagraphChild[])[][] {
  const count = countStatements(report);
  if (!count) return [];
  const { total, quoted, unquoted, flagged } = count;
  return [
    [
      `${total}: ${quoted} quoted, `,
      runs(`${unquoted} unquoted`, unquoted ? LOOKS.unquoted : {}),
      unquoted ? ' (no evidence given), ' : ', ',
      runs(`${flagged} flagged`, flagged ? { ...LOOKS.flagged, ...LOOKS.warning } : {}),
      '.',
    ],
  ];
}

function sources(report: Report): Paragraph[] {
  return [
    ...list('Could not be read', report.unread ?? [], ({ source, reason }) => [sourceName(source), `: ${reason}`]),
    ...groupSources(report).flatMap(({ title, items }) =>
      list(title, items, ({ source, quotes }) => [sourceName(source), quotes ? ` (${plural(quotes, 'quote')})` : '']),
    ),
  ];
}

function usage(report: Report): Paragraph[] {
  const { id, model, round, subAgents, told = [] } = report;
  const steering = told.filter(({ by }) => by === 'user');
  return [
    paragraph('Note', totalsLine(report)),
    paragraph('Note', `Researched with dogged · ${model} · run ${id}${round > 1 ? `, round ${round}` : ''}`),
    ...list('Where the money went', describeSpending(report)?.rows ?? [], ({ label, amount }) => [
      `${label}: ${amount}`,
    ]),
    ...list('Sub-agents', allSubAgents(subAgents), (agent) => [`${agent.question} — ${describeSubAgent(agent)}`]),
    ...list('What the user told the model', steering, ({ step, text }) => [`After step ${step}: ${text}`]),
  ];
}
