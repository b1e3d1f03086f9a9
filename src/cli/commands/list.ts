import { stoppingName } from '../../report/orders.js';
import { itemsDone } from '../../report/survey/words.js';
import { DoggedError } from '../../schema/errors.js';
import { expandStatus, isOpen, STATUSES, type Status } from '../../schema/names.js';
import type { ListOptions } from '../../schema/options.js';
import type { RunSummary } from '../../schema/result.js';
import { formatCost } from '../../workflows/rules/format.js';
import { plural } from '../../workflows/rules/text.js';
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
const AGE_UNITS = Object.entries({ d: 86_400, h: 3600, m: 60 });

export function statusesNamed(name: string): Status[] {
  const named = expandStatus(name);
  if (named.length > 0) return named;
  throw new DoggedError('usage', `--status must be open, closed, or among ${STATUSES.join(', ')}.`);
}

function ageOf({ startedAt }: RunSummary, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(startedAt)) / 1000);
  const [unit, size] = AGE_UNITS.find(([, length]) => seconds >= length) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

const isStalled = ({ status, served }: RunSummary) => status === 'running' && served === false;

function waitsFor({ status, reason, served }: RunSummary): string {
  if (!isOpen(status) || !reason) return '';
  if (status === 'running') return served === false ? 'worker' : '';
  return served === false ? `${reason}, worker` : reason;
}

export function runTable(runs: RunSummary[], width: number, now = Date.now()): Line[] {
  const asItIs = (cell: string) => cell;
  const columns: Column<RunSummary>[] = [
    { title: 'ID', cell: (run) => run.id },
    {
      title: 'STATUS',
      cell: (run) => stoppingName(run)?.toLowerCase() ?? (isStalled(run) ? 'no worker' : run.status),
      folded: asItIs,
    },
    { title: 'WAITS FOR', cell: waitsFor, folded: (cell) => `for ${cell}` },
    {
      title: 'STEPS',
      cell: (run) => (run.survey ? '' : `${run.steps}`),
      alignRight: true,
      folded: (cell) => plural(Number(cell), 'step'),
    },
    {
      title: 'ITEMS',
      cell: ({ survey }) => (survey ? `${itemsDone(survey)}/${survey.items}` : ''),
      alignRight: true,
      folded: (cell) => `${cell} items`,
    },
    { title: 'SPEND', cell: formatCost, alignRight: true, folded: asItIs },
    { title: 'AGE', cell: (run) => ageOf(run, now), alignRight: true, folded: asItIs },
    { title: 'LAST ACTION', cell: (run) => run.lastAction ?? '', minWidth: 16, folded: asItIs },
    { title: 'QUESTION', cell: (run) => run.question, minWidth: 24 },
  ];
  return table(columns, runs, width, (run) => (isStalled(run) ? 'yellow' : STYLES[run.status]));
}

interface ListFlags extends ClientFlags, Omit<ListOptions, 'status'> {
  status?: string[];
}

function describeNone({ status, tags, words, cursor }: ListFlags): string {
  if (tags || words || cursor) return 'No run matches.';
  return status ? 'No run has that status.' : 'There are no runs. `dogged run` starts one.';
}

export async function list(flags: ListFlags): Promise<void> {
  const status = flags.status?.flatMap(statusesNamed);
  const dogged = await connectWith(await loadSettings(flags));
  const { runs, next } = await dogged.listPage({ ...flags, status });
  if (runs.length === 0) sayNotice(describeNone(flags));
  printResult(flags, runs, runs.length > 0 && !flags.json ? runTable(runs, widthOf(process.stdout)) : []);
  if (next) sayNotice(`There are more. For the next page, add --cursor ${next}`);
  if (!flags.json && runs.some(({ served }) => served === false)) {
    sayNotice('Not every open run has a worker. `dogged status ID` says how to start one.');
  }
}
