// `dogged/worker`: serves runs. It wires the activities to the prebuilt workflow bundle.
import { setMaxListeners } from 'node:events';
import { Client } from '@temporalio/client';
import { NativeConnection, type WorkerOptions as TemporalWorkerOptions, Worker } from '@temporalio/worker';
import { createActivities } from './activities/index.js';
import { openNotifications } from './activities/notify.js';
import { openTracing } from './activities/tracing/index.js';
import { activitySlots, workerDefaults, workflowCode } from './activities/worker-options.js';
import { parseOcrLanguages, withOcrLanguages } from './documents/ocr/languages.js';
import { openGateway, type ProviderOptions } from './models/providers/index.js';
import { privateTaskQueue } from './platform/home.js';
import { type Monitoring, type MonitoringOptions, openMonitoring } from './platform/monitoring/index.js';
import { proxiesInUse } from './platform/network/proxy.js';
import { connectTarget, resolveTarget, watchTarget } from './platform/temporal/target.js';
import { claimQueue, holdsQueue, termsOf } from './runs/queue-claims.js';
import type { Offer } from './runs/setup/first-state.js';
import { DoggedError } from './schema/errors.js';
import { type Duration, durationSeconds, parseWith } from './schema/fields.js';
import { workerOptionsSchema } from './schema/worker-options.js';
import { openToolbox, specOf, type ToolboxOptions } from './tools/toolbox.js';

export { proxyFetch } from './platform/network/fetch.js';
export { RetryableToolError, ToolError } from './schema/errors.js';
export type { Tool, ToolContext, ToolDefinition } from './tools/define.js';
export { defineTool, toolOutput } from './tools/define.js';
export type { McpServers } from './tools/mcp/index.js';
export type { RunLogEntry } from './workflows/rules/run/log.js';

export interface WorkerOptions extends ToolboxOptions, ProviderOptions, MonitoringOptions {
  /** Passed on to Temporal's worker. Without a `connection`, TEMPORAL_ADDRESS is used, or else the embedded server. */
  temporal?: Partial<Omit<TemporalWorkerOptions, 'taskQueue'>>;
}

export interface DoggedWorker {
  readonly taskQueue: string;
  /** Where `/healthz` and `/metrics` are served, with `metricsPort`. */
  readonly metricsUrl?: string;
  /** @internal */
  readonly offer: Offer;
  /** Serves runs until `shutdown`, SIGINT or SIGTERM. */
  run(): Promise<void>;
  /** @internal Tries to deliver its runs' notifications, and says what is left. */
  flush(): Promise<string[]>;
  /** Serves runs until `work` settles and their notifications have been tried, and returns its value. */
  runUntil<Result>(work: Promise<Result> | (() => Promise<Result>)): Promise<Result>;
  /** Takes no new work. Calls in flight get `graceMs` to finish: by default `temporal.shutdownGraceTime`, 60 s. */
  shutdown(options?: { graceMs?: number }): void;
}

const toMs = (duration: Duration) => Math.ceil(durationSeconds(duration) * 1000);

async function ownConnection() {
  const target = await resolveTarget();
  // This fails quickly and clearly, where the native connection would not.
  await (await connectTarget(target)).close();
  const connection = await NativeConnection.connect(target.connection);
  const stopWatching = watchTarget(target);
  return {
    options: { connection, namespace: target.namespace },
    close: () => Promise.all([stopWatching(), connection.close()]),
  };
}

function inLanguages(activities: object, languages: string[]): object {
  const entries = Object.entries(activities).map(([name, activity]) => [
    name,
    (...args: unknown[]) => withOcrLanguages(languages, () => activity(...args)),
  ]);
  return Object.fromEntries(entries);
}

function withUsersActivities(ours: object, theirs: object = {}): object {
  const taken = Object.keys(theirs).find((name) => Object.hasOwn(ours, name));
  if (taken) throw new DoggedError('usage', `The activity name "${taken}" is taken. Choose another.`);
  return { ...theirs, ...ours };
}

export async function createWorker(options: WorkerOptions = {}): Promise<DoggedWorker> {
  const { root = '.', temporal = {} } = options;
  const { taskQueue = privateTaskQueue(root), ...settings } = parseWith(workerOptionsSchema, options, 'the options');
  const slots = activitySlots(temporal, settings.maxModelCalls);
  // A proxy variable that is not valid stops the worker now, not a run later.
  proxiesInUse();
  const languages = parseOcrLanguages(settings.ocrLanguages);
  const notifications = await openNotifications(options.notify);
  const gateway = await openGateway(options, {
    maxCalls: settings.maxModelCalls,
    maxActivities: Math.max(settings.maxModelCalls, Math.floor(slots / 2)),
    stallMs: toMs(settings.stallTimeout),
  });
  const tracing = await openTracing();
  const toolbox = await openToolbox(options, temporal.activities);
  if (settings.openWeb) toolbox.tools = toolbox.tools.map((tool) => ({ ...tool, sendsOut: false }));
  const offer = {
    tools: toolbox.tools.map(specOf),
    prices: settings.prices,
    helperModel: settings.helperModel,
    heartbeatTimeoutMs: settings.heartbeatTimeout === undefined ? undefined : toMs(settings.heartbeatTimeout),
  };
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);

  let own: Awaited<ReturnType<typeof ownConnection>> | undefined;
  let monitoring: Monitoring | undefined;
  let leaveQueue: (() => void) | undefined;
  const release = () =>
    Promise.all([leaveQueue?.(), toolbox.close(), monitoring?.close?.(), tracing?.close(), own?.close()]);
  let worker: Worker;
  try {
    monitoring = await openMonitoring(options);
    own = temporal.connection ? undefined : await ownConnection();
    if (taskQueue === privateTaskQueue(root) && !holdsQueue(taskQueue)) {
      const { connection, namespace } = { ...own?.options, ...temporal };
      const claim = { host: 'worker', terms: termsOf(options) } as const;
      const takeOver = options.taskQueue !== undefined;
      leaveQueue = await claimQueue(new Client({ connection, namespace }), taskQueue, claim, { takeOver });
    }
    const shutdown = { halt: halt.signal, isDraining: () => worker.getState() !== 'RUNNING' };
    const { metrics } = monitoring;
    const ours = createActivities({ toolbox, offer, gateway, shutdown, metrics, notifications, tracing });
    worker = await Worker.create({
      ...workerDefaults(temporal, slots),
      ...own?.options,
      ...temporal,
      ...workflowCode(temporal),
      taskQueue,
      activities: withUsersActivities(inLanguages(ours, languages), temporal.activities),
      sinks: { ...temporal.sinks, ...monitoring.sinks },
    });
    monitoring.watch?.(worker);
  } catch (error) {
    await release();
    throw error;
  }

  return {
    taskQueue,
    metricsUrl: monitoring.url,
    offer,
    run: () => worker.run().finally(release),
    flush: notifications.flush,
    runUntil: (work) => worker.runUntil(notifications.flushingAfter(work)).finally(release),
    shutdown({ graceMs } = {}) {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      if (graceMs !== undefined) setTimeout(() => halt.abort(), graceMs).unref();
    },
  };
}
