import { createLogUpdate } from 'log-update';
import { isTerminal, type Line, paint, say, widthOf } from './output.js';

/** How often a log, which cannot be redrawn, gets a line of progress. */
const LOG_EVERY_MS = 5_000;

/** Standard error as lines that stay and, on a terminal, a few below them that are redrawn. */
export class Screen {
  // A hidden cursor would stay hidden after SIGKILL.
  private readonly redraw = isTerminal(process.stderr) ? createLogUpdate(process.stderr, { showCursor: true }) : null;
  private passing: Line[] = [];
  private loggedAt = -Infinity;

  get width(): number {
    return widthOf(process.stderr);
  }

  add(lines: (Line | string)[]): void {
    if (lines.length === 0) return;
    this.redraw?.clear();
    say(lines);
    this.show(this.passing);
  }

  progress(text: string): void {
    if (this.redraw) this.show([{ text }]);
    else if (performance.now() - this.loggedAt >= LOG_EVERY_MS) {
      this.loggedAt = performance.now();
      say(text);
    }
  }

  show(passing: Line[]): void {
    this.passing = passing;
    if (passing.length > 0) this.redraw?.(paint(process.stderr, passing));
    else this.redraw?.clear();
  }
}
