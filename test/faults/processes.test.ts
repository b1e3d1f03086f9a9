// Faults in real worker and server processes. Each takes seconds of waiting, so they are tested side by side.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { brokenPromises } from '../../bench/soak/checks.js';
import { API_KEY, finished } from '../../bench/soak/rig.js';
import { startServer, stopServer } from '../../src/platform/temporal/embedded/server.js';
import { OUTCOME_UNKNOWN } from '../../src/workflows/rules/calls/rules.js';
import { collect, gate, until } from '../support/waiting.js';
import {
  expectLikeTwin,
  historyOf,
  isSecondStep,
  lookups,
  PROCESS_TEST_MS,
  pendingOf,
  plan,
  startHeld,
  twinOf,
  withRig,
} from './support.js';

jest.setTimeout(PROCESS_TEST_MS);

const COMPACTING = { contextTokens: 4000 };
const PAST_HEARTBEAT_TIMEOUT_MS = 6000;
/** Each poll that a frozen worker has open swallows a task for a while, so fewer make a test shorter. */
const FEW_POLLS = { maxCachedWorkflows: 0, maxConcurrentActivityTaskPolls: 1, maxConcurrentWorkflowTaskPolls: 1 };

const ofKind = (kind) => ({ request: (turn) => turn.kind === kind });
const atPages = (...pages) => ({ tool: ({ page }) => pages.includes(page) });
const pagesOf = ({ calls }) => calls.map(({ page }) => page).sort();
const withTwins = (rig, subjects) =>
  Promise.all(subjects.map((subject) => Promise.all([finished(subject), twinOf(rig, subject)])));

async function expectToldUnknown(subject) {
  const { timeline } = await subject.run.report();
  expect(timeline[0].calls[0].result).toEqual({ isError: true, text: `error: ${OUTCOME_UNKNOWN}` });
  expect(brokenPromises(subject)).toEqual([]);
}

/** Its second reply stalls half-way, at the greatest cost that it can have. */
async function startMidStream(rig) {
  let stalls = 1;
  const onRequest = (turn, reply) =>
    isSecondStep(turn) && stalls-- > 0 ? { ...reply, fault: 'stall', outputTokens: 'max' } : reply;
  const subject = await rig.startRun(plan('mid-stream', lookups(3)), { onRequest });
  for await (const event of subject.run) if (event.type === 'writing' && stalls <= 0) break;
  return subject;
}

test.concurrent('SIGKILL of the worker costs each run at most the call in flight', () =>
  withRig(async (rig) => {
    const continuing = gate();
    const onContinue = () => new Promise(() => continuing.open());
    const victim = await rig.startWorker({ holdsContinueAsNew: 'continuing', onContinue });
    const subjects = await Promise.all([
      startHeld(rig, plan('thinking', lookups(3)), { request: isSecondStep }),
      startMidStream(rig),
      startHeld(rig, plan('compacting', lookups(6), COMPACTING), ofKind('compaction')),
      startHeld(rig, plan('wrapping-up', lookups(3), { maxSteps: 2 }), ofKind('wrap_up')),
      startHeld(rig, plan('searching', [['web_search'], ['lookup']]), ofKind('helper')),
      rig.startRun(plan('continuing', lookups(6), COMPACTING)),
      startHeld(rig, plan('one-tool', lookups(3)), atPages('2.1')),
      startHeld(rig, plan('many-tools', [['lookup', 'lookup', 'lookup']]), atPages('1.2', '1.3')),
      startHeld(rig, plan('sending', [['send'], ['lookup']]), atPages('1.1')),
    ]);
    const manyTools = subjects[7];
    await until(async () => manyTools.calls.length === 3 && (await pendingOf(rig.client, manyTools.run)).length === 2);
    await continuing.opened;

    victim.signal('SIGKILL');
    await victim.exited;
    for (const { release } of subjects) release?.();
    await rig.startWorker();
    const pairs = await withTwins(rig, subjects);

    for (const [subject, twin] of pairs.slice(0, 5)) expectLikeTwin(subject, twin, { repeats: 1 });
    for (const [subject, twin] of pairs.slice(5, 8)) {
      expectLikeTwin(subject, twin, { repeats: 0 });
      expect(subject.result).toMatchObject({ usd: twin.result.usd, estimatedUsd: 0 });
    }
    const [thinking, midStream, , , searching, , oneTool, , sending] = pairs.map(([subject]) => subject);
    // The heartbeats of a reply that has begun tell how large its request was.
    expect(midStream.result.estimatedUsd).toBeLessThan(thinking.result.estimatedUsd);
    expect(searching.model.bill.searches).toBe(2);
    expect(pagesOf(oneTool)).toEqual(['1.1', '2.1', '2.1', '3.1']);
    expect(oneTool.calls[2].idempotencyKey).toBe(oneTool.calls[1].idempotencyKey);
    expect(pagesOf(manyTools)).toEqual(['1.1', '1.2', '1.2', '1.3', '1.3']);
    expect(pagesOf(sending)).toEqual(['1.1', '2.1']);
    await expectToldUnknown(sending);
  }));

test.concurrent('a frozen worker spends no working time, and wakes to change nothing and send nothing', () =>
  withRig(async (rig) => {
    const sleeper = await rig.startWorker({ maxModelCalls: 1, temporal: FEW_POLLS });
    const startedAt = performance.now();
    const inTool = await startHeld(rig, plan('in-tool', lookups(2)), atPages('1.1'));
    const sent = await startHeld(rig, plan('sent', lookups(2)), { request: isSecondStep });
    const queued = await rig.startRun(plan('queued', lookups(2)));
    await until(async () => (await pendingOf(rig.client, queued.run))[0]?.activityType.name === 'think');
    await until(async () => (await pendingOf(rig.client, queued.run))[0].lastHeartbeatTime);

    sleeper.signal('SIGSTOP');
    const frozenAt = performance.now();
    await until(async () => (await pendingOf(rig.client, sent.run)).length === 0);
    const frozenMs = performance.now() - frozenAt;
    inTool.release();
    sent.release();
    const other = await rig.startWorker();
    const subjects = await Promise.all([inTool, sent, queued].map(finished));
    const awakeMs = performance.now() - startedAt - frozenMs;
    other.signal('SIGKILL');
    sleeper.signal('SIGCONT');
    // The twins wait for the woken worker's one model slot, behind all that it held when it froze.
    const twins = await Promise.all(subjects.map((subject) => twinOf(rig, subject)));

    for (const [index, repeats] of [0, 1, 0].entries()) {
      expectLikeTwin(subjects[index], twins[index], { repeats });
      expect(subjects[index].result.seconds * 1000).toBeLessThan(awakeMs);
    }
  }));

test.concurrent('a side effect that was handed to a frozen worker does not happen when it wakes', () =>
  withRig(async (rig) => {
    const [sleeper] = await Promise.all([
      rig.startWorker({ temporal: FEW_POLLS }),
      rig.startWorker({ temporal: { enableNonLocalActivities: false } }),
    ]);
    const subject = await rig.startRun(plan('late', [['send'], ['lookup']], { approve: ['send'] }));
    await until(async () => (await subject.run.status()).status === 'waiting');
    sleeper.signal('SIGSTOP');
    await subject.run.approve();
    await until(async () =>
      (await historyOf(rig.client, subject.run)).some((event) => event.activityTaskTimedOutEventAttributes),
    );
    sleeper.signal('SIGCONT');

    await expectToldUnknown(await finished(subject));
    expect(pagesOf(subject)).toEqual(['2.1']);
  }));

test.concurrent('SIGKILL of the server is outlasted by the worker, and by a client that waits or follows', async () => {
  const env = { ...process.env, DOGGED_HOME: mkdtempSync(join(tmpdir(), 'dogged-faults-')) };
  const scenario = (server) => async (rig) => {
    await rig.startWorker();
    const subjects = await Promise.all([
      startHeld(rig, plan('thinking', lookups(6), COMPACTING), { request: isSecondStep }),
      startHeld(rig, plan('in-tool', lookups(3)), atPages('2.1')),
    ]);
    const results = Promise.all(subjects.map(finished));
    const followed = collect(subjects[1].run);
    await sleep(500);

    process.kill(server.pid, 'SIGKILL');
    for (const { release } of subjects) release();
    await sleep(PAST_HEARTBEAT_TIMEOUT_MS);
    expect(await startServer({ env })).toMatchObject({ started: true, address: server.address });

    for (const subject of await results) {
      const twin = await twinOf(rig, subject);
      // The reply in flight is kept if it reaches the new server before that finds its heartbeat overdue.
      const repeats = Math.min(1, subject.requests.length - twin.requests.length);
      expectLikeTwin(subject, twin, { repeats });
    }
    const events = await followed;
    expect(events.flatMap(({ step }) => (step ? [step.kind === 'step' ? step.step : step.kind] : []))).toEqual([
      1,
      2,
      3,
      4,
      'review',
    ]);
    expect(events.at(-1)).toEqual({ type: 'end', result: (await results)[1].result });
  };
  try {
    const server = await startServer({ env });
    await withRig(scenario(server), server.address);
  } finally {
    await stopServer(env);
    rmSync(env.DOGGED_HOME, { recursive: true });
  }
});

test.concurrent('SIGTERM lets paid calls and side effects finish, and begins no more', () =>
  withRig(async (rig) => {
    const leaver = await rig.startWorker();
    const subjects = await Promise.all([
      startHeld(rig, plan('thinking', lookups(3)), { request: isSecondStep }),
      startHeld(rig, plan('searching', [['web_search'], ['lookup']]), ofKind('helper')),
      startHeld(rig, plan('sending', [['send'], ['lookup']]), atPages('1.1')),
    ]);
    leaver.signal('SIGTERM');
    await sleep(PAST_HEARTBEAT_TIMEOUT_MS);
    for (const { release } of subjects) release();
    expect(await leaver.exited).toEqual([0, null]);
    expect(subjects.map(({ requests }) => requests.length)).toEqual([2, 2, 1]);

    await rig.startWorker();
    for (const [subject, twin] of await withTwins(rig, subjects)) {
      expectLikeTwin(subject, twin, { repeats: 0 });
      expect(subject.result).toMatchObject({ usd: twin.result.usd, estimatedUsd: 0 });
    }
  }));

test.concurrent('two and three workers, with their caches off or on, share runs as if they were one', () =>
  withRig(async (rig) => {
    const shared = plan('shared', Array(5).fill(['lookup', 'lookup', 'lookup']), COMPACTING);
    // Temporal may give one worker a whole run. With one slot each, a step's held calls have to go to them all.
    const caching = { maxConcurrentActivityTaskExecutions: 1 };
    const moving = { ...caching, maxCachedWorkflows: 0, maxEagerActivityReservationsPerWorkflowTask: 0 };
    const workers = [await rig.startWorker({ temporal: moving })];
    const twin = await twinOf(rig, { plan: shared });
    for (const temporal of [moving, caching]) {
      workers.push(await rig.startWorker({ temporal }));
      const [spread, ...others] = await Promise.all([
        startHeld(rig, shared, atPages('3.1', '3.2', '3.3')),
        rig.startRun(shared),
        rig.startRun(shared),
      ]);
      const holdsACall = ({ pid }) => spread.calls.some((call) => call.pid === pid && call.page.startsWith('3.'));
      await until(() => workers.every(holdsACall), 'every worker to hold a call of the third step');
      spread.release();
      for (const subject of [spread, ...others]) expectLikeTwin(await finished(subject), twin, { repeats: 0 });
    }
  }));

test.concurrent('an overload that crosses a request to wrap up neither fails the run nor logs the key', () =>
  withRig(async (rig) => {
    const CANCEL_REQUESTED = 3;
    // Slow heartbeats leave time for the overload to arrive before the worker hears of the cancellation.
    const worker = await rig.startWorker({ temporal: { maxHeartbeatThrottleInterval: '4s' } });
    const overload = gate();
    const onRequest = ({ kind }) => (kind === 'step' ? overload.opened : undefined);
    const { run, requests } = await rig.startRun(plan('crossing', lookups(1)), { onRequest });
    await until(() => requests.length > 0);
    await run.wrapUp();
    await until(async () => (await pendingOf(rig.client, run))[0]?.state === CANCEL_REQUESTED || requests.length > 1);
    overload.open({ status: 529, message: `No room for ${API_KEY}` });
    expect(await run.result()).toMatchObject({ status: 'stopped', answer: expect.stringContaining('Reached step 0') });
    expect(worker.log).not.toContain(API_KEY);
  }));
