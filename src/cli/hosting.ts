// The only way from a command to worker code.

import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { DefaultLogger, type LogEntry } from '@temporalio/worker';
import { providerSecrets, requireProviderCredentials } from '../models/providers/index.js';
import { redact } from '../models/redact.js';
import { messageOf } from '../platform/causes.js';
import { sendNoticesTo } from '../platform/monitoring/notices.js';
import { installRuntimeUnlessPresent } from '../platform/monitoring/runtime.js';
import { createWorker, type DoggedWorker, type WorkerOptions } from '../worker.js';
import { onUncaught } from './failure.js';
import { mergeOptions, type Settings } from './settings.js';
import { flatten } from './terminal/layout.js';
import { say } from './terminal/output.js';
import type { WorkerLog } from './worker-log.js';

function describeEntry({ message, meta = {} }: LogEntry, secrets: string[]): string {
  const parts = [meta.workflowId, meta.activityType, message, meta.error && messageOf(meta.error)];
  return flatten(redact(parts.filter(Boolean).join(': '), secrets), 500);
}

/** A tool's stray error must not end the calls of other runs, which would be paid for twice. */
function surviveStrayErrors(options: WorkerOptions, log: WorkerLog | undefined): void {
  onUncaught((error) => {
    // Not the error's other fields: an HTTP client's can hold its credentials.
    const stack = redact(String(Object(error).stack ?? inspect(error)), providerSecrets(options));
    const message = `The worker goes on after an error that nothing caught: ${stack}`;
    if (log) log.problem('warn', message);
    else say(`warn: ${message}`);
  });
}

/** Readies this process for a worker. The SDK is kept from the terminal and from signals, and warns through `log`. */
export async function installRuntime(options: WorkerOptions, log?: WorkerLog): Promise<void> {
  // Each request leaves copies of the conversation behind, and V8 would let the heap grow fourfold before collecting.
  setFlagsFromString('--heap-growing-percent=100');
  surviveStrayErrors(options, log);
  if (log) sendNoticesTo((message, level) => (level === 'info' ? log.notice(message) : log.problem(level, message)));
  const warn = (entry: LogEntry) =>
    log?.problem(entry.level.toLowerCase(), describeEntry(entry, providerSecrets(options)));
  await installRuntimeUnlessPresent(
    {
      logger: new DefaultLogger('WARN', warn),
      telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
      shutdownSignals: [],
    },
    { withMetrics: options.metricsPort !== undefined },
  );
}

/** It fails without the network if the worker would have no key. */
export async function buildWorkerOptions(settings: Settings): Promise<WorkerOptions> {
  const { flags, config } = settings;
  const mcpServers = flags.mcp && (await (await import('../tools/mcp/config.js')).readMcpConfig(flags.mcp));
  await requireProviderCredentials(config);
  return { ...mergeOptions(settings), ...(mcpServers && { mcpServers: { ...config.mcpServers, ...mcpServers } }) };
}

/** A worker for a command that follows a run, which is where the run's troubles show. */
export async function quietWorker(given: WorkerOptions, taskQueue: string): Promise<DoggedWorker> {
  // A config's port is for `dogged worker`, which may be running with the same config.
  const options = { ...given, metricsPort: undefined, taskQueue };
  await installRuntime(options);
  return createWorker(options);
}
