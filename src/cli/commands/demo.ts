import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEMO_QUEUE_PREFIX } from '../../platform/home.js';
import { commandLine } from '../../platform/invocation.js';
import { DoggedError } from '../../schema/errors.js';
import type { RunResult } from '../../schema/result.js';
import { startScriptedModel } from '../../testing/index.js';
import type { Reply, Turn } from '../../testing/types.js';
import { describeProof, type Proof, prove } from '../demo/proof.js';
import { demoReply, FATAL_STEP, QUESTION } from '../demo/script.js';
import { Workers } from '../demo/workers.js';
import { EXIT } from '../failure.js';
import type { ClientFlags } from '../flags.js';
import { connectWith, loadSettings } from '../settings.js';
import { stopSignal } from '../stop.js';
import { hang } from '../terminal/layout.js';
import { type Line, type Style, say, widthOf } from '../terminal/output.js';
import { printReport } from '../terminal/report.js';
import { Watcher } from '../watch.js';

const INTRODUCTION =
  'Demo: the model is scripted, so no key is needed and its costs are pretend. ' +
  "Temporal, the workers, the tools and the files (dogged's own code) are real.";
const MODEL = 'scripted-model';
const PRICES = { [MODEL]: { input: 1, output: 1 } };
/** Slow enough to be read as it comes. */
const CHUNK_DELAY_MS = 30;
/** Lets a heartbeat say what the doomed call has cost. */
const KILL_AFTER_MS = 1500;

const styled = (text: string, style?: Style): Line => ({ text: hang('', text, widthOf(process.stderr)), style });
const narration = (text: string) => styled(`>> ${text}`, ['bold', 'magenta']);

function conclude(flags: ClientFlags, result: RunResult, proof: Proof, url: string | undefined): void {
  if (result.status !== 'done' || proof.repeated > 0) {
    const outcome = `It ended as ${result.status}. ${result.detail ?? ''} ${describeProof(proof).join(' ')}`;
    throw new DoggedError('unavailable', `The demo did not go as it should. ${outcome}`);
  }
  say('');
  const proven = { ...result, proof };
  printReport(flags, proven);
  say([
    '',
    narration('The run outlived its worker, and no finished call was repeated.'),
    ...describeProof(proof).map((line) => styled(line)),
    '',
    ...(url ? [`See it in Temporal: ${url}`] : []),
    `With ANTHROPIC_API_KEY set, ask your own: ${commandLine('run', 'What does this project do?')}`,
  ]);
}

export async function demo(flags: ClientFlags & { id?: string }): Promise<void> {
  say([styled(INTRODUCTION), '']);
  const suffix = randomBytes(3).toString('hex');
  const taskQueue = DEMO_QUEUE_PREFIX + suffix;
  const settings = await loadSettings({ json: flags.json, taskQueue });
  const dogged = await connectWith(settings);
  const failure = new AbortController();
  const signal = AbortSignal.any([stopSignal(), failure.signal]);
  const run = await dogged.start({
    id: flags.id ?? `demo-${suffix}`,
    question: QUESTION,
    model: MODEL,
    prices: PRICES,
  });
  const watcher = new Watcher(run, { settings, taskQueue, hosted: true, signal });

  async function replaceWorker(): Promise<void> {
    await sleep(KILL_AFTER_MS);
    await workers.kill();
    if (signal.aborted) return;
    watcher.screen.add([narration(`Killed ${workers.name} with SIGKILL, in the middle of step ${FATAL_STEP}.`)]);
    watcher.screen.add([narration(`Started ${workers.start()}. It takes over once Temporal misses the heartbeats.`)]);
  }
  function script(turn: Turn): Reply {
    if (turn.index + 1 !== FATAL_STEP) return { ...demoReply(turn), chunkDelayMs: CHUNK_DELAY_MS };
    void replaceWorker();
    return { ...demoReply(turn), fault: 'stall' };
  }
  const model = await startScriptedModel(script, { models: PRICES });
  const workers = new Workers(taskQueue, model, (error) => failure.abort(error));

  say([styled(`Question: ${QUESTION}`, 'bold'), narration(`Started ${workers.start()}.`)]);
  const result = await watcher.watch().finally(() => Promise.all([workers.kill(), model.close()]));
  if (result)
    return conclude(flags, result, await prove(dogged.temporal, await run.report(), model, workers.pids), run.url);

  // Nothing will serve this run again, so it is not left open.
  await dogged.temporal.workflow.getHandle(run.id).terminate('The demo was stopped.');
  failure.signal.throwIfAborted();
  say('\nThe demo was stopped.');
  process.exitCode = EXIT.interrupted;
}
