// A worker's log of runs, and its metrics and health, whose libraries load only if there is a port.
import { type InjectedSinks, Runtime } from '@temporalio/worker';
import { LRUCache } from 'lru-cache';
import type { WorkerSettings } from '../../schema/worker-options.js';
import type { MonitorSinks, RunLogEntry } from '../../workflows/rules/run/log.js';
import { toJson } from '../../workflows/rules/text.js';
import type { Metrics, Served } from './metrics.js';
import { installRuntimeUnlessPresent, warnIfNoMetrics } from './runtime.js';

export type { Metrics };

export interface MonitoringOptions extends WorkerSettings {
  /** Told of each run begun, parked and ended. Default: a line at INFO to the logger of Temporal's `Runtime`. */
  onRunLog?: (entry: RunLogEntry) => void;
}

export interface Monitoring {
  sinks: InjectedSinks<MonitorSinks>;
  metrics?: Metrics;
  url?: string;
  /** Health is bad until the worker is given. */
  watch?(served: Served): void;
  close?(): Promise<void>;
}

const REMEMBERED_KEYS = 10_000;

function sinksFor(metrics: Metrics | undefined, { onRunLog }: MonitoringOptions): Monitoring['sinks'] {
  const seen = new LRUCache<string, true>({ max: REMEMBERED_KEYS });
  const isNew = (key: string) => !seen.has(key) && Boolean(seen.set(key, true));
  const write = onRunLog ?? ((entry) => Runtime.instance().logger.info(describeRunEntry(entry)));
  return {
    'dogged.monitor': {
      log: {
        fn(_info, key, entry) {
          if (!isNew(key)) return;
          metrics?.countRun(entry);
          write(entry);
        },
      },
      loss: {
        fn(_info, key, model, spend) {
          if (isNew(key)) metrics?.countSpend(model, spend);
        },
      },
    },
  };
}

/** Must come before anything else uses Temporal's `Runtime`, whose metrics are set up only once. */
export async function openMonitoring(options: MonitoringOptions): Promise<Monitoring> {
  const { metricsPort, metricsHost = '127.0.0.1' } = options;
  if (metricsPort === undefined) return { sinks: sinksFor(undefined, options) };
  const { Metrics, serveMetrics } = await import('./metrics.js');
  const metrics = new Metrics();
  await installRuntimeUnlessPresent({}, { withMetrics: true });
  warnIfNoMetrics();
  const server = await serveMetrics(metrics, metricsHost.trim(), metricsPort);
  return { ...server, metrics, sinks: sinksFor(metrics, options) };
}

const isPlain = (text: string) => /^[\w.,:/@~+-]+$/.test(text);

/** One line of KEY=VALUE pairs, as in `run.ended id=why-3f2a status=done`. Other text than a plain word is quoted. */
export function describeRunEntry({ event, ...fields }: RunLogEntry): string {
  const pairs = Object.entries(fields)
    .map(([name, value]) => [name, String(value ?? '')] as const)
    .filter(([, text]) => text)
    .map(([name, text]) => `${name}=${isPlain(text) ? text : toJson(text)}`);
  return [event, ...pairs].join(' ');
}
