import type { Report } from '../core/run/report.js';
import { toJson } from '../core/text.js';
import type { ReportFormat } from './formats.js';
import { renderMarkdown } from './markdown.js';
import { renderPage } from './page.js';

const renderJson = (report: Report) => `${toJson(report, 2)}\n`;

export function renderReport(report: Report, format: ReportFormat): string {
  return { md: renderMarkdown, json: renderJson, html: renderPage }[format](report);
}
