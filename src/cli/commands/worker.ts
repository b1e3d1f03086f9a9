import { resolve } from 'node:path';
import { resolveTarget } from '../../temporal/target.js';
import { createWorker } from '../../worker.js';
import type { WorkerFlags } from '../flags.js';
import { buildWorkerOptions, installRuntime } from '../hosting.js';
import { readPrices } from '../input.js';
import { loadSettings, sayNotice } from '../settings.js';
import { stopSignal } from '../stop.js';
import { printResult, say } from '../terminal/output.js';

export async function worker(flags: WorkerFlags & { prices?: string }): Promise<void> {
  const settings = await loadSettings(flags);
  const { taskQueue, config } = settings;
  const prices = { ...config.prices, ...(await readPrices(flags.prices)) };
  const options = await buildWorkerOptions(settings);
  // The worker would start the embedded server too, but in silence.
  if (!config.temporal?.connection) await resolveTarget({ onNotice: sayNotice });
  installRuntime(options, (line) => say(`${new Date().toISOString()} ${line}`));
  const serving = await createWorker({ ...options, taskQueue, prices });

  const stopped = serving.run();
  stopSignal().addEventListener('abort', () => {
    say('Stopping once the calls in flight have finished. Ctrl-C stops at once.');
    serving.shutdown();
  });
  const root = resolve(settings.root);
  const tools = serving.offer.tools.map(({ name }) => name);
  say(`Worker ready: serving ${root} on task queue ${taskQueue}, with ${tools.length} tools.`);
  printResult(flags, { taskQueue, root, tools }, []);
  await stopped;
}
