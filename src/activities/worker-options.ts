// How Temporal's worker is set up, where the user's own options are silent.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { WorkerOptions } from '@temporalio/worker';

type Options = Partial<WorkerOptions>;

const CACHED_RUNS = 200;
/** Model calls may keep half. Not more slots, since a call that waits in one sends heartbeats. */
const ACTIVITY_SLOTS = 128;

const require = createRequire(import.meta.url);
const built = (path: string) => fileURLToPath(new URL(`../../dist/${path}`, import.meta.url));

export const activitySlots = (own: Options, maxModelCalls: number) =>
  own.maxConcurrentActivityTaskExecutions ?? Math.max(ACTIVITY_SLOTS, 2 * maxModelCalls);

/** A busy worker takes each cached run's task at once. Left on the server, it would outlast the sticky time-out. */
function workflowTaskIntake(own: Options): Options {
  const { maxCachedWorkflows = CACHED_RUNS } = own;
  const isChosen = own.maxConcurrentWorkflowTaskExecutions ?? own.maxConcurrentWorkflowTaskPolls;
  if (isChosen || maxCachedWorkflows < CACHED_RUNS) return {};
  return {
    maxConcurrentWorkflowTaskExecutions: CACHED_RUNS,
    workflowTaskPollerBehavior: { type: 'autoscaling', minimum: 10, initial: 20, maximum: 150 },
  };
}

export function workerDefaults(own: Options, slots: number): Options & { isolateExecutionTimeout: string } {
  return {
    shutdownGraceTime: '60s',
    // How long a dead worker's cached runs wait before another worker may take them.
    stickyQueueScheduleToStartTimeout: '1s',
    // Heartbeats carry the model's text to those who follow, and bring cancellation back.
    maxHeartbeatThrottleInterval: '1s',
    // The SDK's watchdog counts the time that a process is frozen, and takes the worker down when it fires.
    isolateExecutionTimeout: '4294967295ms',
    maxCachedWorkflows: CACHED_RUNS,
    // Temporal refuses slot counts beside a tuner.
    ...(!own.tuner && { maxConcurrentActivityTaskExecutions: slots, ...workflowTaskIntake(own) }),
  };
}

/** Temporal refuses a bundle from any other version of its SDK, and a user's install can have a newer one. */
function bundleFitsSdk(): boolean {
  const { version } = require('@temporalio/worker/package.json');
  const [banner = ''] = readFileSync(built('workflow-bundle.js'), 'latin1').split('\n', 1);
  return banner.includes(`"${version}"`);
}

/** Converters and workflow interceptors run inside the sandbox, so with any of those the bundle is built afresh. */
export function workflowCode(own: Options): Options {
  const { workflowBundle, workflowsPath, dataConverter, interceptors, bundlerOptions, plugins } = own;
  if (workflowBundle) return {};
  const needs = [
    workflowsPath,
    dataConverter?.payloadConverterPath,
    dataConverter?.failureConverterPath,
    bundlerOptions,
    interceptors?.workflowModules?.length,
    plugins?.length,
  ];
  if (!needs.some(Boolean) && bundleFitsSdk()) {
    // Six events of every step store the build id. The SDK's own is a long hash that names no release.
    const buildId = own.buildId ?? `dogged@${require('../../package.json').version}`;
    return { workflowBundle: { codePath: built('workflow-bundle.js') }, buildId };
  }
  // Our interceptor knows only the default converter's encodings.
  const ours = dataConverter?.payloadConverterPath ? [] : [built('workflows/interceptors.js')];
  return {
    workflowsPath: workflowsPath ?? built('workflows/index.js'),
    interceptors: { ...interceptors, workflowModules: [...ours, ...(interceptors?.workflowModules ?? [])] },
  };
}
