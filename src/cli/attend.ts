// What `run`, `resume`, `extend`, `fork` and `follow` share: staying with a run until it ends or the user leaves.

import { setTimeout as sleep } from 'node:timers/promises';
import { nextSteps } from '../report/next-steps.js';
import type { RunHandle } from '../runs/run-handle.js';
import { DoggedError } from '../schema/errors.js';
import type { RunResult } from '../schema/result.js';
import type { DoggedWorker } from '../worker.js';
import { toJson } from '../workflows/rules/text.js';
import { writeReport } from './commands/report.js';
import { EXIT, exitCodeOf } from './failure.js';
import { outOption, toFlagWords, withFlagNames } from './flags.js';
import { clientCommand, hostingCommand } from './queues.js';
import type { Settings } from './settings.js';
import { stopSignal, whenStopped } from './stop.js';
import { print, printResult, say } from './terminal/output.js';
import { printReport } from './terminal/report.js';
import { Watcher, type WatchOptions } from './watch.js';

/** After Ctrl-C, a call that is all but done may still finish. */
const INTERRUPT_GRACE_MS = 500;
const INTERRUPT_LIMIT_MS = 2000;
const PATIENCE_MS = 3000;

export async function showEnding(settings: Settings, run: RunHandle, result: RunResult): Promise<void> {
  process.exitCode = exitCodeOf(result);
  if (process.exitCode === EXIT.usage) {
    printResult(settings.flags, result, []);
    throw new DoggedError('usage', result.detail ?? 'The worker refused the settings.');
  }
  say('');
  // Only a report knows the sources. If the run has moved on since, or Temporal is away, the result will do.
  const { json, out } = settings.flags;
  // A survey's rows are only there too, and nothing will do in their place.
  const needed = result.survey || out !== undefined ? await run.report() : undefined;
  const report = needed ?? (json ? undefined : await run.report().catch(() => undefined));
  const isShown = report && (result.survey || (!json && report.answer === result.answer));
  printReport(settings.flags, isShown ? report : result, { brief: true });
  if (needed && out !== undefined) await writeReport(needed, out);
  else if (result.survey)
    say(`\nFor every row, with its quotes: ${clientCommand(settings, 'report', run.id, '--out', 'grid.xlsx')}`);
  for (const { purpose, words } of nextSteps(result)) say(`\n${purpose}: ${hostingCommand(settings, ...words)}`);
}

async function showLeaving(run: RunHandle, settings: Settings, hosted: boolean): Promise<void> {
  process.exitCode = EXIT.interrupted;
  say(
    hosted
      ? `\nInterrupted. The run is intact. Resume it with: ${hostingCommand(settings, 'resume', run.id, ...toFlagWords(settings.flags, [outOption()]))}`
      : `\nThe run is intact. Watch it again with: ${clientCommand(settings, 'follow', run.id)}`,
  );
  if (settings.flags.json) print(toJson(await run.status(), 2));
}

export async function attend(run: RunHandle, options: Omit<WatchOptions, 'hosted' | 'signal'>, worker?: DoggedWorker) {
  const { settings } = options;
  const hosted = worker !== undefined;
  const signal = stopSignal();
  say([{ text: `Run ${run.id}`, style: 'bold' }, ...(run.url ? [run.url] : [])]);
  const serving = worker?.run();
  // The run would stand still for ever, so the worker's failure is the command's.
  const workerFailure = new Promise<never>((_, fail) => serving?.catch(fail));
  try {
    const result = await Promise.race([new Watcher(run, { ...options, hosted, signal }).watch(), workerFailure]);
    if (result) await showEnding(settings, run, result).finally(() => worker && deliverNotifications(worker, signal));
    else await showLeaving(run, settings, hosted);
  } finally {
    if (worker && serving) await drain(worker, serving, signal);
  }
}

/** Calls in flight are paid for, so only Ctrl-C cuts them short. They may be other runs' on the same queue. */
export async function drain(worker: DoggedWorker, serving: Promise<void>, stop: AbortSignal): Promise<void> {
  worker.shutdown();
  const hurried = whenStopped(stop).then(async () => {
    if (stop.reason !== 'SIGINT') return serving;
    worker.shutdown({ graceMs: INTERRUPT_GRACE_MS });
    // A worker that cannot reach Temporal would never finish.
    await sleep(INTERRUPT_LIMIT_MS);
  });
  const reminder = setTimeout(() => say('Letting the calls in flight finish. Ctrl-C stops them.'), PATIENCE_MS);
  await Promise.race([serving, hurried]).finally(() => clearTimeout(reminder));
}

/** A hosted worker stops with its run, so it first tries to deliver the run's notifications. */
async function deliverNotifications(worker: { flush(): Promise<string[]> }, stop: AbortSignal): Promise<void> {
  const reminder = setTimeout(
    () => say('Delivering notifications. Ctrl-C leaves them to the next worker.'),
    PATIENCE_MS,
  );
  const left = await Promise.race([worker.flush(), whenStopped(stop)]).finally(() => clearTimeout(reminder));
  say((left ?? []).map(withFlagNames));
}
