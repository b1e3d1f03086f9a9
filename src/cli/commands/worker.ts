import { resolve } from 'node:path';
import { asInvoked } from '../../platform/invocation.js';
import { resolveTarget } from '../../platform/temporal/target.js';
import { createWorker, type WorkerOptions } from '../../worker.js';
import type { WorkerFlags } from '../flags.js';
import { buildWorkerOptions, installRuntime } from '../hosting.js';
import { readPrices } from '../input.js';
import { takeQueue } from '../private-queue.js';
import { isOwn } from '../queues.js';
import { connectWith, loadSettings } from '../settings.js';
import { stopSignal } from '../stop.js';
import { printResult } from '../terminal/output.js';
import { JSON_LOG, TEXT_LOG } from '../worker-log.js';

export async function worker(flags: WorkerFlags): Promise<void> {
  const settings = await loadSettings(flags);
  const { taskQueue, config } = settings;
  const log = flags.json ? JSON_LOG : TEXT_LOG;
  const options: WorkerOptions = {
    ...(await buildWorkerOptions(settings)),
    prices: { ...config.prices, ...(await readPrices(flags.prices)) },
    taskQueue,
    onRunLog(entry) {
      log.run(entry);
      config.onRunLog?.(entry);
    },
  };
  // The worker would start the embedded server too, but in silence.
  if (!config.temporal?.connection) await resolveTarget({ onNotice: (notice) => log.notice(asInvoked(notice)) });
  if (isOwn(settings, taskQueue) && !config.temporal?.connection) {
    const dogged = await connectWith(settings);
    await takeQueue(dogged, settings, options, { host: 'worker', taskQueue }).finally(() => dogged.close());
  }
  await installRuntime(options, log);
  const serving = await createWorker(options);

  const stopped = serving.run();
  stopSignal().addEventListener('abort', () => {
    log.notice('Stopping once the calls in flight have finished. Ctrl-C stops at once.');
    serving.shutdown();
  });
  const root = resolve(settings.root);
  const tools = serving.offer.tools.map(({ name }) => name);
  const { metricsUrl } = serving;
  if (metricsUrl) log.notice(`Serving ${metricsUrl}/healthz and ${metricsUrl}/metrics`);
  log.notice(`Worker ready: serving ${root} on task queue ${taskQueue}, with ${tools.length} tools.`);
  printResult(flags, { taskQueue, root, tools, metricsUrl }, []);
  await stopped;
}
