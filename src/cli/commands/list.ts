import { DoggedError } from '../../core/errors.js';
import { formatUsd } from '../../core/format.js';
import { isOpen, type RunSummary, type Status } from '../../core/run/result.js';
import type { Tags } from '../../core/run/tags.js';
import { plural } from '../../core/text.js';
import type { ClientFlags } from '../flags.js';
import { connectWith, loadSettings, sayNotice } from '../settings.js';
import { type Line, printResult, type Style, widthOf } from '../terminal/output.js';
import { type Column, table } from '../terminal/table.js';

const STYLES: Record<Status, Style | undefined> = {
  running: 'cyan',
  paused: 'yellow',
  waiting: 'yellow',
  done: undefined,
  exhausted: 'magenta',
  stuck: 'magenta',
  stopped: 'magenta',
  refused: 'red',
  cancelled: 'red',
  failed: 'red',
};
const STATUSES = Object.keys(STYLES) as Status[];
const AGE_UNITS = Object.entries({ d: 86_400, h: 3600, m: 60 });

export function statusesNamed(name: string): Status[] {
  const named = STATUSES.filter((status) => [status, isOpen(status) ? 'open' : 'closed'].includes(name.toLowerCase()));
  if (named.length > 0) return named;
  throw new DoggedError('usage', `--status must be open, closed, or among ${STATUSES.join(', ')}.`);
}

function ageOf({ startedAt }: RunSummary, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(startedAt)) / 1000);
  const [unit, size] = AGE_UNITS.find(([, length]) => seconds >= length) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function runTable(runs: RunSummary[], width: number, now = Date.now()): Line[] {
  const asItIs = (cell: string) => cell;
  const columns: Column<RunSummary>[] = [
    { title: 'ID', cell: (run) => run.id },
    { title: 'STATUS', cell: (run) => run.status, folded: asItIs },
    { title: 'WAITS FOR', cell: (run) => (isOpen(run.status) && run.reason) || '', folded: (cell) => `for ${cell}` },
    { title: 'STEPS', cell: (run) => `${run.steps}`, alignRight: true, folded: (cell) => plural(Number(cell), 'step') },
    { title: 'SPEND', cell: (run) => formatUsd(run.usd), alignRight: true, folded: asItIs },
    { title: 'AGE', cell: (run) => ageOf(run, now), alignRight: true, folded: asItIs },
    { title: 'LAST ACTION', cell: (run) => run.lastAction ?? '', minWidth: 16, folded: asItIs },
    { title: 'QUESTION', cell: (run) => run.question, minWidth: 24 },
  ];
  return table(columns, runs, width, (run) => STYLES[run.status]);
}

export async function list(flags: ClientFlags & { status?: string[]; tag?: Tags; subAgents?: boolean }): Promise<void> {
  const status = flags.status?.flatMap(statusesNamed);
  const dogged = await connectWith(await loadSettings(flags));
  const runs = await dogged.list({ status, tags: flags.tag, subAgents: flags.subAgents });
  if (runs.length === 0)
    sayNotice(
      flags.tag
        ? 'No run matches.'
        : status
          ? 'No run has that status.'
          : 'There are no runs. `dogged run` starts one.',
    );
  printResult(flags, runs, runs.length > 0 && !flags.json ? runTable(runs, widthOf(process.stdout)) : []);
}
