// Real worker processes, killed at chosen moments.
import { expect, jest, test } from '@jest/globals';
import { finished } from '../../bench/soak/rig.js';
import { lookups, PROCESS_TEST_MS, pendingOf, plan, startHeld, withRig } from '../faults/support.js';
import { gate, until } from '../support/waiting.js';

jest.setTimeout(PROCESS_TEST_MS);

const firstResult = async ({ run }) => (await run.report()).timeline[0].calls[0].result;

test.concurrent('a call is free while it waits for a slot, and booked from the moment that it is sent', () =>
  withRig(async (rig) => {
    const victim = await rig.startWorker({ maxModelCalls: 1 });
    const hasBeaten = async ({ run }) => {
      const [pending] = await pendingOf(rig.client, run);
      return pending?.activityType.name === 'think' && pending.heartbeatDetails;
    };
    const holder = await startHeld(rig, plan('holder', lookups(1)), { request: () => true });
    let isFirst = true;
    const killOnce = (_turn, reply) => {
      if (!isFirst) return reply;
      isFirst = false;
      victim.signal('SIGKILL');
      return { ...reply, outputTokens: 'max' };
    };
    const next = await rig.startRun(plan('next', lookups(1)), { onRequest: killOnce });
    await until(() => hasBeaten(next));
    const last = await rig.startRun(plan('last', lookups(1)));
    await until(() => hasBeaten(last));

    holder.release();
    await victim.exited;
    await rig.startWorker();
    const [sent, waiting] = await Promise.all([next, last].map(finished));
    expect(sent.result.usd).toBeGreaterThanOrEqual(sent.model.bill.usd);
    expect(waiting.result).toMatchObject({ status: 'done', estimatedUsd: 0, tokens: waiting.model.bill.tokens });
  }));

test.concurrent('a tool call that kills workers is given up at the fourth, and the call beside it is not', () =>
  withRig(async (rig) => {
    let starting = rig.startWorker();
    let deaths = 0;
    // It is still at work at the first two deaths.
    const innocent = await rig.startRun(plan('innocent', lookups(1)), {
      onTool: () => (deaths < 2 ? gate().opened : undefined),
    });
    const killer = await rig.startRun(plan('killer', lookups(1)), {
      async onTool() {
        await until(() => innocent.calls.length > Math.min(deaths, 1));
        const { exited } = await starting;
        starting = exited.then(() => {
          deaths++;
          return rig.startWorker();
        });
        return { fault: 'kills its worker' };
      },
    });

    await Promise.all([killer, innocent].map(finished));
    await starting;
    expect(deaths).toBe(4);
    expect(await firstResult(killer)).toEqual({ isError: true, text: expect.stringContaining('given up') });
    expect((await firstResult(innocent)).isError).toBe(false);
    expect(innocent.calls.length).toBeGreaterThanOrEqual(3);
  }));

test.concurrent('a tool call whose worker is killed from outside four times is not given up', () =>
  withRig(async (rig) => {
    let starting = rig.startWorker();
    let deaths = 0;
    const subject = await rig.startRun(plan('unlucky', lookups(1)), {
      async onTool() {
        if (deaths++ === 4) return;
        (await starting).signal('SIGKILL');
        starting = rig.startWorker();
        await gate().opened;
      },
    });
    await finished(subject);
    expect([subject.calls.length, (await firstResult(subject)).isError]).toEqual([5, false]);
  }));
