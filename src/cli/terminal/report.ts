import { WARNING_MARK } from '../../report/markdown/answer.js';
import { renderMarkdown } from '../../report/markdown/index.js';
import type { Reportable } from '../../report/summary.js';
import { gridAsAnswer, ROOM } from '../../report/survey/answer.js';
import { wrapMarkdown } from './layout.js';
import { printResult, widthOf } from './output.js';

/** How much of a survey's grid a terminal is shown unasked. */
const BRIEF_CELLS = 100;

/**
 * A run's report on standard output: Markdown, or with --json the result itself. The commands that go on are left out
 * by default, since a caller that hosts a worker gives them with its own flags.
 */
export function printReport(
  flags: { json?: boolean },
  result: Reportable,
  { commands = false, brief = false } = {},
): void {
  const width = widthOf(process.stdout);
  // A grid's quotes would scroll it out of sight.
  const isBrief = brief && process.stdout.isTTY && result.survey !== undefined;
  const shown = gridAsAnswer(result, { ...ROOM.md, width, ...(isBrief && { cells: BRIEF_CELLS }) });
  const text = flags.json ? '' : wrapMarkdown(renderMarkdown(shown, { commands, quotes: !isBrief }).trimEnd(), width);
  printResult(flags, result, [{ text, style: 'yellow', only: WARNING_MARK }]);
}
