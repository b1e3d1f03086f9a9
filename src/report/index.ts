import { DoggedError } from '../schema/errors.js';
import type { ReportFormat, TextFormat } from '../schema/names.js';
import type { Report } from '../schema/report.js';
import { toJson } from '../workflows/rules/text.js';
import { renderMarkdown } from './markdown/index.js';
import { renderPage } from './page/index.js';
import { writeCsv } from './sheets/csv.js';
import { aboutSheet, dataSheets } from './sheets/index.js';
import { gridAsAnswer, ROOM } from './survey/answer.js';

/** A report as Markdown, as JSON, as one self-contained page, or its tables as CSV. */
export function renderReport(report: Report, format: TextFormat): string {
  switch (format) {
    case 'md':
      return renderMarkdown(gridAsAnswer(report, ROOM.md));
    case 'json':
      return `${toJson(report, 2)}\n`;
    case 'html':
      return renderPage(gridAsAnswer(report, ROOM.html));
    case 'csv':
      return writeCsv(dataSheets(report));
    default:
      throw new DoggedError(
        'usage',
        `renderReport gives md, json, html or csv, not "${format}". For docx, use renderDocx. For xlsx, use renderXlsx.`,
      );
  }
}

/** A report as the bytes of a Word document, with each quote in a footnote. */
export async function renderDocx(report: Report): Promise<Buffer> {
  const { writeDocument } = await import('./docx/index.js');
  return writeDocument(gridAsAnswer(report, ROOM.docx));
}

/** A survey's grid, or a report's tables and cited query results, as the bytes of an Excel workbook. */
export async function renderXlsx(report: Report): Promise<Buffer> {
  const { writeWorkbook } = await import('./sheets/xlsx.js');
  return writeWorkbook([...dataSheets(report), aboutSheet(report)]);
}

export async function renderFile(report: Report, format: ReportFormat): Promise<Buffer> {
  if (format === 'docx') return renderDocx(report);
  return format === 'xlsx' ? renderXlsx(report) : Buffer.from(renderReport(report, format));
}
