import type { Dogged, StartOptions, SurveyOptions } from '../../runs/dogged.js';
import { mostInADay, parseSchedule } from '../../runs/schedule-options.js';
import type { Schedule } from '../../runs/schedules.js';
import { DoggedError } from '../../schema/errors.js';
import { formatUsd } from '../../workflows/rules/format.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import type { ClientFlags, RunFlags, SurveyFlags, WorkerFlags } from '../flags.js';
import { readArgument } from '../input.js';
import { clientCommand, isForeign, otherFolder, workerCommand, workersOn } from '../queues.js';
import { connectWith, loadSettings, type Settings, sayNotice } from '../settings.js';
import { checkNotExpanded, readSurveyOptions } from '../survey-input.js';
import { printResult, say, widthOf } from '../terminal/output.js';
import { type Column, table } from '../terminal/table.js';

const TIMES_SHOWN = 3;
const UNASKED_DAILY_USD = 100;
const SUMMER_TIME =
  'When the clocks change, a time that they skip starts no run, and one that they repeat can start two.';

/** As in `Mon 2026-01-05 09:00`. */
function localTime(iso: string, timeZone: string): string {
  const date = new Date(iso);
  const weekday = date.toLocaleDateString('en', { weekday: 'short', timeZone });
  return `${weekday} ${date.toLocaleString('sv', { timeZone }).replace(/:00$/, '')}`;
}

/** The pace is where a slip such as "* 9 * * *" shows. */
function describeCost(runs: number, usd: number | null): string {
  const pace = `${plural(runs, 'run')} in 24 hours`;
  if (usd === null) return `Its runs have no dollar cap${runs > 1 ? `, and there can be ${pace}` : ''}.`;
  const daily = (runs * usd).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
  return `Worst case: ${formatUsd(usd)} a run${runs > 1 ? `, and ${daily} for ${pace}` : ''}.`;
}

function hasSummerTime(timeZone: string): boolean {
  const offsets = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset', year: 'numeric' });
  const year = new Date().getFullYear();
  return offsets.format(Date.UTC(year, 0, 15)) !== offsets.format(Date.UTC(year, 6, 15));
}

async function warnIfUnserved(dogged: Dogged, settings: Settings, schedules: Schedule[]): Promise<void> {
  for (const queue of new Set(schedules.map(({ taskQueue }) => taskQueue))) {
    if ((await workersOn(dogged.temporal, queue)).length > 0) continue;
    const names = schedules.flatMap(({ name, taskQueue }) => (taskQueue === queue ? name : [])).join(', ');
    const advice = isForeign(settings, queue)
      ? `It belongs to ${otherFolder(queue)}: start \`${clientCommand(settings, 'worker')}\` there`
      : `Start one with \`${workerCommand(settings, queue)}\``;
    say(`No worker is serving the task queue of ${names}, so a run would wait. ${advice}.`);
  }
}

export async function add(
  name: string,
  question: string | undefined,
  flags: RunFlags & WorkerFlags & SurveyFlags & { cron: string; timezone?: string; yes?: boolean },
): Promise<void> {
  checkNotExpanded(question, flags);
  const { checkRun, checkSurvey, expectedOffer, readRunOptions, toolsBeyond } = await import('../run-input.js');
  const settings = await loadSettings(flags);
  const offer = await expectedOffer(settings);
  const { columns, ...items } = await readSurveyOptions(flags, settings);
  if (!columns && (question === undefined || Object.keys(items).length > 0))
    throw new DoggedError('usage', 'Give a question, or for a survey --column or --columns.');
  const given = { ...(await readRunOptions(flags)), ...items };
  const asked = question && (await readArgument(question));
  const input: StartOptions | SurveyOptions = columns
    ? { ...given, columns, question: asked }
    : { ...given, question: asked ?? '' };
  const options = { ...input, name, cron: flags.cron, timezone: flags.timezone };
  const { cron } = await parseSchedule(options);
  const { notices, budget } = 'columns' in input ? checkSurvey(input, offer) : checkRun(input, offer);
  const runs = await mostInADay(cron);
  const cost = describeCost(runs, budget.usd);
  if (runs * (budget.usd ?? 0) > UNASKED_DAILY_USD && !flags.yes) {
    throw new DoggedError('usage', `${cost} That is over $${UNASKED_DAILY_USD} a day. If you mean it, add --yes.`);
  }
  say(notices);
  const trusted = 'columns' in input ? [] : toolsBeyond(offer, input);
  if (trusted.length > 0) say(`Not built in, so the worker must have: ${trusted.join(', ')}.`);

  const dogged = await connectWith(settings);
  const schedule = await dogged.schedules.add(options);
  const { next, timezone } = schedule;
  printResult(flags, schedule, [
    `Added the schedule "${schedule.name}". Its next runs, in ${timezone}:`,
    ...next.slice(0, TIMES_SHOWN).map((time) => `  ${localTime(time, timezone)}`),
  ]);
  if (!cron.startsWith('@every') && hasSummerTime(timezone)) say(SUMMER_TIME);
  say(cost);
  await warnIfUnserved(dogged, settings, [schedule]);
}

const asItIs = (cell: string) => cell;

const COLUMNS: Column<Schedule>[] = [
  { title: 'NAME', cell: ({ name }) => name },
  { title: 'CRON', cell: ({ cron }) => cron, folded: asItIs },
  {
    title: 'NEXT',
    cell: ({ next: [time], timezone, paused }) =>
      time ? `${localTime(time, timezone)} ${timezone}` : paused ? 'paused' : 'never',
    folded: (cell) => `next ${cell}`,
  },
  { title: 'CAP', cell: ({ budget }) => formatUsd(budget.usd ?? 0), alignRight: true, folded: asItIs },
  { title: 'QUESTION', cell: ({ question }) => oneLine(question, 120), minWidth: 24, folded: asItIs },
  { title: 'LAST RUN', cell: ({ recent }) => recent.at(-1) ?? '', folded: asItIs },
];

export async function list(flags: ClientFlags): Promise<void> {
  const settings = await loadSettings(flags);
  const dogged = await connectWith(settings);
  const schedules = await dogged.schedules.list();
  if (schedules.length === 0) sayNotice('There are no schedules. `dogged schedule add` makes one.');
  printResult(flags, schedules, schedules.length > 0 ? table(COLUMNS, schedules, widthOf(process.stdout)) : []);
  for (const { name, running } of schedules) {
    if (running) say(`Run ${running} is open. Until it ends, the times of ${name} are skipped.`);
  }
  await warnIfUnserved(dogged, settings, schedules);
}

export async function run(name: string, flags: ClientFlags): Promise<void> {
  const settings = await loadSettings(flags);
  const dogged = await connectWith(settings);
  const { id, url } = await dogged.schedules.run(name);
  printResult(flags, { id, started: true, url }, id);
  say(`Watch it with: ${clientCommand(settings, 'follow', id)}`);
  await warnIfUnserved(dogged, settings, [await dogged.schedules.get(name)]);
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  const settings = await loadSettings(flags);
  const removed = await (await connectWith(settings)).schedules.remove(name);
  printResult(flags, removed, `Removed the schedule "${removed.name}". Its runs are kept.`);
  if (removed.running) say(`One is still open. Stop it with: ${clientCommand(settings, 'cancel', removed.running)}`);
}
