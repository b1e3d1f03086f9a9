import type { Dogged, StartOptions } from '../../runs/dogged.js';
import type { Offer } from '../../runs/setup/first-state.js';
import { DoggedError } from '../../schema/errors.js';
import { parseRunInput } from '../../schema/options.js';
import { parseBatch, worstCase } from '../batch.js';
import type { RunFlags, WorkerFlags } from '../flags.js';
import { nameOf, readArgument, readText } from '../input.js';
import { workerCommand, workersOn } from '../queues.js';
import { checkRun, expectedOffer, readRunOptions, toolsBeyond } from '../run-input.js';
import { connectWith, loadSettings } from '../settings.js';
import { printResult, say } from '../terminal/output.js';

type Flags = RunFlags & WorkerFlags & { from?: string };

async function entriesOf(question: string | undefined, flags: Flags, offer: Offer): Promise<StartOptions[]> {
  const { from, id } = flags;
  const defaults = await readRunOptions(flags);
  if (from === undefined) {
    if (question === undefined) throw new DoggedError('usage', 'Give a question, or a file of them with --from.');
    const entry = { ...defaults, question: await readArgument(question) };
    say(checkRun(entry, offer).notices);
    return [entry];
  }
  if (question !== undefined) throw new DoggedError('usage', 'Give a question or --from, not both.');
  if (id !== undefined) throw new DoggedError('usage', '--id names one run. With --from, give each line an "id".');
  // A bad flag is not the fault of every line.
  parseRunInput({ ...defaults, question: from });
  const batch = parseBatch({ name: nameOf(from), text: await readText(from) }, defaults, (entry) =>
    checkRun(entry, offer),
  );
  say(worstCase(batch));
  return batch.map(({ options }) => options);
}

/** A lone question is a new run each time. A file's are the same runs each time. */
async function startAll(dogged: Dogged, entries: StartOptions[], { from, id }: Flags) {
  if (from !== undefined || id !== undefined) return dogged.startMany(entries);
  return Promise.all(entries.map(async (entry) => ({ run: await dogged.start(entry), started: true })));
}

export async function start(question: string | undefined, flags: Flags): Promise<void> {
  const settings = await loadSettings(flags);
  const offer = await expectedOffer(settings);
  const entries = await entriesOf(question, flags, offer);
  const trusted = new Set(entries.flatMap((entry) => toolsBeyond(offer, entry)));
  if (trusted.size > 0) say(`Not built in, so the worker must have: ${[...trusted].join(', ')}.`);

  const dogged = await connectWith(settings);
  const runs = (await startAll(dogged, entries, flags)).map(({ run: { id, url }, started }) => ({ id, started, url }));
  printResult(
    flags,
    flags.from === undefined ? runs[0] : runs,
    runs.map(({ id }) => id),
  );

  const started = runs.filter((run) => run.started).length;
  if (flags.from !== undefined) say(`Started ${started}. Already there: ${runs.length - started}.`);
  else if (started === 0) say('That run exists, so nothing was started.');
  if (started > 0 && (await workersOn(dogged.temporal, dogged.taskQueue)).length === 0) {
    say(`No worker is serving this task queue yet. Start one with \`${workerCommand(settings, dogged.taskQueue)}\`.`);
  }
}
