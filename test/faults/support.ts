import { expect } from '@jest/globals';
import { brokenPromises, differences } from '../../bench/soak/checks.js';
import { finished, openRig } from '../../bench/soak/rig.js';
import { lazyConnection } from '../../src/platform/temporal/connect.js';
import { gate, until } from '../support/waiting.js';

/** Worker processes are slow to start on a busy machine. */
export const PROCESS_TEST_MS = 300_000;

export const plan = (name, steps, options = {}) => ({ name, steps, options });
export const lookups = (count) => Array(count).fill(['lookup']);
export const isSecondStep = ({ kind, depth }) => kind === 'step' && depth === 1;

export async function withRig(work, address = process.env.TEST_TEMPORAL_ADDRESS) {
  const connection = lazyConnection({ address });
  const rig = await openRig(connection);
  try {
    return await work(rig);
  } finally {
    await rig.close();
    await connection.close();
  }
}

/** Starts a run, and resolves once it is held at a request or a tool call. `release` lets it go on. */
export async function startHeld(rig, runPlan, { request = () => false, tool = () => false }) {
  const { open, opened } = gate();
  let held = false;
  const holdIf = (matches) => async (what) => {
    if (!matches(what)) return;
    held = true;
    await opened;
  };
  const subject = await rig.startRun(runPlan, { onRequest: holdIf(request), onTool: holdIf(tool) });
  await until(() => held, `${runPlan.name} to be held`);
  return { ...subject, release: open };
}

export const twinOf = (rig, subject) => rig.startRun(subject.plan).then(finished);

/** Checks a finished run against its bill and its twin. `repeats` is how many requests it made twice. */
export function expectLikeTwin(subject, twin, { repeats }) {
  expect([...brokenPromises(subject), ...differences(subject, twin)]).toEqual([]);
  expect(subject.model.bill.requests).toBe(twin.model.bill.requests + repeats);
  if (repeats > 0) expect(subject.result.estimatedUsd).toBeGreaterThan(0);
}

export async function pendingOf(client, run) {
  return (await client.workflow.getHandle(run.id).describe()).raw.pendingActivities;
}

export async function historyOf(client, run) {
  return (await client.workflow.getHandle(run.id).fetchHistory()).events;
}
