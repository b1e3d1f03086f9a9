// Many runs, several workers, and what a step asks of the server.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventsOf } from '../dist/runs/history/events.js';
import { finished, nothing, sum } from './measures.js';

const COUNTED = {
  retried: (event) => event.activityTaskStartedEventAttributes?.attempt > 1,
  timeouts: (event) => event.workflowTaskTimedOutEventAttributes,
  /** What Temporal Cloud bills, apart from heartbeats and queries. */
  actions: (event) =>
    event.workflowExecutionStartedEventAttributes ||
    event.activityTaskStartedEventAttributes?.attempt ||
    event.timerStartedEventAttributes ||
    event.upsertWorkflowSearchAttributesEventAttributes ||
    event.workflowPropertiesModifiedEventAttributes,
};

async function countEvents({ client }, results) {
  const counts = { retried: 0, timeouts: 0, actions: 0 };
  for (const { id } of results) {
    for await (const event of eventsOf(client, { workflowId: id })) {
      for (const [name, matches] of Object.entries(COUNTED)) if (matches(event)) counts[name]++;
    }
  }
  return counts;
}

async function allAtOnce(runs, runOne) {
  const began = performance.now();
  const results = await Promise.all(Array.from({ length: runs }, runOne));
  return { results, seconds: (performance.now() - began) / 1000 };
}

/** Waits by Temporal's long poll alone, so that reading results does not compete with the runs. */
async function runToEnd({ client }, starting) {
  const { id } = await starting;
  const result = await client.workflow.result(id);
  return finished({ result: () => result });
}

export async function crowd(rig, runs, steps) {
  const base = await rig.withBaseline(({ start }) =>
    allAtOnce(runs, async () => (await start('floor', steps)).result()),
  );
  return rig.withDogged(nothing, async ({ start }) => {
    const { results, seconds } = await allAtOnce(runs, async () => finished(await start(steps)));
    const { retried, timeouts } = await countEvents(rig, results);
    const total = runs * steps;
    return { floorRate: total / base.seconds, rate: total / seconds, retried, timeouts: timeouts / total };
  });
}

/** Runs at once on one worker, with a slow model. It throws unless all finish. */
export function throng(rig, runs, steps, modelMs) {
  return rig.withDogged(
    () => sleep(modelMs),
    async ({ start, worker }) => {
      const { results, seconds } = await allAtOnce(runs, () => runToEnd(rig, start(steps)));
      const estimatedUsd = sum(results.map((result) => result.estimatedUsd));
      return { seconds, estimatedUsd, peakMiB: await worker.peakMiB(), ...(await countEvents(rig, results)) };
    },
  );
}

/** What one step asks of a user's own server, with several workers. */
export function stepCost(rig, { settings, runs, steps, modelMs, flags }) {
  return rig.withOwnServer(settings, (own) =>
    own.withDogged(
      () => sleep(modelMs),
      async ({ start }) => {
        const { results, seconds } = await allAtOnce(runs, () => runToEnd(own, start(steps)));
        const [queries, heartbeats] = await Promise.all(
          ['QueryWorkflow', 'RecordActivityTaskHeartbeat'].map(own.requests),
        );
        const { actions } = await countEvents(own, results);
        const total = sum(results.map((result) => result.steps));
        return {
          ms: (1000 * seconds * runs) / total - modelMs,
          queries: queries / total,
          heartbeats: heartbeats / total,
          actions: (actions + queries + heartbeats) / total,
        };
      },
      { workers: 3, flags },
    ),
  );
}
