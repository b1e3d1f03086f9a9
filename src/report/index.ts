import type { Report } from '../core/run/result.js';
import { toJson } from '../core/text.js';
import { renderMarkdown } from './markdown.js';
import { renderPage } from './page.js';

export type ReportFormat = 'md' | 'json' | 'html';

const renderJson = (report: Report) => `${toJson(report, 2)}\n`;

export function renderReport(report: Report, format: ReportFormat): string {
  return { md: renderMarkdown, json: renderJson, html: renderPage }[format](report);
}
