import { WARNING_MARK } from '../../report/markdown/answer.js';
import { renderMarkdown } from '../../report/markdown/index.js';
import type { Reportable } from '../../report/summary.js';
import { wrapMarkdown } from './layout.js';
import { printResult, widthOf } from './output.js';

/**
 * A run's report on standard output: Markdown, or with --json the result itself. The commands that go on are left out
 * by default, since a caller that hosts a worker gives them with its own flags.
 */
export function printReport(flags: { json?: boolean }, result: Reportable, { commands = false } = {}): void {
  const text = wrapMarkdown(renderMarkdown(result, { commands }).trimEnd(), widthOf(process.stdout));
  printResult(flags, result, [{ text, style: 'yellow', only: WARNING_MARK }]);
}
