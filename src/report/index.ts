import { DoggedError } from '../schema/errors.js';
import type { TextFormat } from '../schema/names.js';
import type { Report } from '../schema/report.js';
import { toJson } from '../workflows/rules/text.js';
import { renderMarkdown } from './markdown/index.js';
import { renderPage } from './page/index.js';

/** A report as Markdown, as JSON or as one self-contained page. */
export function renderReport(report: Report, format: TextFormat): string {
  switch (format) {
    case 'md':
      return renderMarkdown(report);
    case 'json':
      return `${toJson(report, 2)}\n`;
    case 'html':
      return renderPage(report);
    default:
      throw new DoggedError('usage', `renderReport gives md, json or html, not "${format}". For docx, use renderDocx.`);
  }
}

/** A report as the bytes of a Word document, with each quote in a footnote. */
export async function renderDocx(report: Report): Promise<Buffer> {
  const { writeDocument } = await import('./docx/index.js');
  return writeDocument(report);
}
