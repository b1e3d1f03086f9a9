import { Document, Footer, Packer, PageNumber, Paragraph, TextRun } from 'docx';
import type { Report } from '../../schema/report.js';
import { shellCommand } from '../next-steps.js';
import { credit, dateline, type List, NO_ANSWER, outline, type Part, type Standing } from '../outline.js';
import { AnswerView } from '../page/answer.js';
import { allSubAgents, describeSpending, describeSubAgent, takeFirst, totalsLine } from '../usage.js';
import { AnswerWriter } from './answer.js';
import { COLOURS, LOOKS, MONO, paragraph, runs, STYLES, spans, xmlSafe } from './text.js';

const MAX_ROWS = 100;

export function writeDocument(report: Report): Promise<Buffer> {
  const { title, rest, earlier, standing, sections } = outline(report, 'docx');
  const opening = [
    paragraph('Note', dateline(report)),
    paragraph('Title', title),
    ...(rest ? [paragraph('Note', rest)] : []),
    ...earlier.map((question) => paragraph('Note', `Earlier question: ${question}`)),
    ...standing.flatMap(standingLine),
    new Paragraph({ border: { top: { style: 'single', size: 4, color: COLOURS.rule } }, spacing: { after: 0 } }),
    ...(report.answer === null ? [paragraph(undefined, NO_ANSWER)] : []),
  ];
  const pages = new AnswerWriter(report).write(
    opening,
    sections.flatMap(({ title, parts }) => [
      paragraph('Heading1', title),
      ...parts.flatMap((item) => part(item, report)),
    ]),
  );
  const pageNumber = new Paragraph({
    style: 'Note',
    alignment: 'center',
    children: [new TextRun({ children: [PageNumber.CURRENT] })],
  });
  const document = new Document({
    title: xmlSafe(title),
    creator: 'dogged',
    lastModifiedBy: 'dogged',
    styles: STYLES,
    sections: pages.map(({ children, isTurned }) => ({
      children,
      properties: { page: { size: { orientation: isTurned ? 'landscape' : 'portrait' } } },
      footers: { default: new Footer({ children: [pageNumber] }) },
    })),
  });
  return Packer.toBuffer(document);
}

function standingLine({ line, kind, tone, commands = [] }: Standing): Paragraph[] {
  return [
    paragraph('Note', kind === 'notice' ? 'Note: ' : [], spans(line, tone === 'warn' ? { color: COLOURS.warn } : {})),
    ...commands.map((step) => paragraph('Note', `${step.purpose}: `, runs(shellCommand(step), { font: MONO }))),
  ];
}

function part(item: Part, report: Report): Paragraph[] {
  switch (item.kind) {
    case 'text':
      return [paragraph('Note', spans(item.line))];
    case 'json':
      return [paragraph('Code', item.text)];
    case 'list':
      return list(item.title, item.rows, item.warn);
    case 'flags':
      return flags(report);
    case 'footnotes':
      // They are at the foot of each page.
      return [];
    case 'usage':
      return usage(report);
  }
}

function flags(report: Report): Paragraph[] {
  const { statements, words } = new AnswerView(report);
  return statements.flatMap(({ flag, text }, index) =>
    flag
      ? [
          paragraph(undefined, runs(`Flag ${flag.number}: `, LOOKS.warning), flag.problem),
          paragraph('Quote', words.get(index) ?? text),
        ]
      : [],
  );
}

function list(title: string, rows: List['rows'], warn = false): Paragraph[] {
  if (rows.length === 0) return [];
  const { shown, more } = takeFirst(rows, MAX_ROWS);
  const items = shown.map(({ name, remark = '' }) =>
    paragraph('Note', spans([name, remark && (warn ? `: ${remark}` : ` (${remark})`)])),
  );
  return [paragraph('Heading3', title), ...items, ...(more ? [paragraph('Note', more)] : [])];
}

function usage(report: Report): Paragraph[] {
  const rows = (names: string[]) => names.map((name) => ({ name }));
  const spending = (describeSpending(report)?.rows ?? []).map(({ label, amount }) => `${label}: ${amount}`);
  const agents = allSubAgents(report.subAgents).map((agent) => `${agent.question} — ${describeSubAgent(agent)}`);
  const told = (report.told ?? []).flatMap(({ by, step, text }) =>
    by === 'user' ? `After step ${step}: ${text}` : [],
  );
  return [
    paragraph('Note', totalsLine(report)),
    paragraph('Note', credit(report)),
    ...list('Where the money went', rows(spending)),
    ...list('Sub-agents', rows(agents)),
    ...list('What the user told the model', rows(told)),
  ];
}
