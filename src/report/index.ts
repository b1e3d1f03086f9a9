import type { Report } from '../core/result.js';
import { renderMarkdown } from './markdown.js';
import { renderPage } from './page.js';

export type ReportFormat = 'md' | 'json' | 'html';

export function renderReport(report: Report, format: ReportFormat): string {
  return { md: renderMarkdown, json: renderJson, html: renderPage }[format](report);
}

/** JSON lets some characters that drive a terminal stand as they are. Escaped, they parse to the same value. */
function renderJson(report: Report): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(report, null, 2).replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escaped)}\n`;
}
