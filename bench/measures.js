import { readChain } from '../dist/runs/history/chain.js';
import { eventsOf } from '../dist/runs/history/events.js';
import { RESULT_CHARS } from './workload.js';

export const nothing = () => {};
export const sum = (values) => values.reduce((total, value) => total + value, 0);
const msPerStep = (times) => (times.at(-1) - times[0]) / (times.length - 1);
const paceOf = (times) => ({
  ms: msPerStep(times),
  firstMs: msPerStep(times.slice(0, 101)),
  lastMs: msPerStep(times.slice(-101)),
});

export async function finished(run) {
  const result = await run.result();
  if (result.status !== 'done') throw new Error(`A run ended as ${result.status}: ${result.detail}`);
  return result;
}

async function handlesOf({ client }, run) {
  return (await readChain(client, run.id)).map(({ runId }) => client.workflow.getHandle(run.id, runId));
}

async function countEvents({ client }, workflowId, matches) {
  let count = 0;
  for await (const event of eventsOf(client, { workflowId }, { pageSize: 16 })) if (matches(event)) count++;
  return count;
}

export function floor(rig, steps) {
  return rig.withBaseline(async ({ start, worker }) => {
    const handle = await start('floor', steps);
    const times = await handle.result();
    return { steps, ...paceOf(times), bytes: (await handle.describe()).historySize, peakMiB: await worker.peakMiB() };
  });
}

export function textbook(rig, wanted) {
  return rig.withBaseline(async ({ start, worker }) => {
    const handle = await start('textbook', wanted);
    await handle.result().catch(nothing);
    const { historySize: bytes, status, startTime, closeTime } = await handle.describe();
    const steps = Math.floor(
      (await countEvents(rig, handle.workflowId, (event) => event.activityTaskCompletedEventAttributes)) / 2,
    );
    return { steps, ms: (closeTime - startTime) / steps, bytes, peakMiB: await worker.peakMiB(), ended: status.name };
  });
}

export function long(rig, steps, options) {
  const times = [];
  const onStep = (_step, model) => times.push(performance.now() - model.busyMs);
  return rig.withDogged(
    onStep,
    async ({ start, worker }) => {
      const run = await start(steps);
      await finished(run);
      const handles = await handlesOf(rig, run);
      const bytes = sum(await Promise.all(handles.map(async (handle) => (await handle.describe()).historySize)));
      return { steps, ...paceOf(times), bytes, ratio: bytes / (steps * RESULT_CHARS), peakMiB: await worker.peakMiB() };
    },
    options,
  );
}

/** Seconds from a SIGKILL in the model call of each step until the run asks for the step after it. */
export function recovery(rig, killSteps, options) {
  const seconds = [];
  let stage;
  let killedAt;
  async function onStep(step) {
    if (killSteps.includes(step)) {
      killedAt = performance.now();
      await stage.replaceWorker();
    }
    // The script's count includes the call that was lost, and the one that replaces it.
    if (killSteps.includes(step - 2)) seconds.push((performance.now() - killedAt) / 1000);
  }
  return rig.withDogged(
    onStep,
    async (given) => {
      stage = given;
      await finished(await stage.start(killSteps.at(-1) + 2));
      return seconds;
    },
    options,
  );
}

/** By the scripted server's own bill. */
export function cacheShare(rig, steps, callsPerTurn) {
  return rig.withDogged(nothing, async ({ start, model: { bill } }) => {
    await finished(await start(steps, callsPerTurn));
    return bill.cacheReadTokens / (bill.tokens - bill.outputTokens);
  });
}
