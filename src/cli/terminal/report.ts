import type { RunResult } from '../../core/run/result.js';
import { renderMarkdown } from '../../report/markdown.js';
import { wrapMarkdown } from './layout.js';
import { printResult, widthOf } from './output.js';

/** A run's report on standard output: Markdown, or with --json the result itself. */
export function printReport(flags: { json?: boolean }, result: RunResult): void {
  printResult(flags, result, wrapMarkdown(renderMarkdown(result).trimEnd(), widthOf(process.stdout)));
}
