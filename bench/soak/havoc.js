// The faults that the soak aims at its own processes.
import { setTimeout as sleep } from 'node:timers/promises';
import { runningServer, startServer } from '../../dist/platform/temporal/embedded/server.js';

const WEIGHTS = { SIGKILL: 40, SIGSTOP: 4, SIGTERM: 3, 'server SIGKILL': 1 };
const FAULTS = Object.entries(WEIGHTS).flatMap(([fault, weight]) => Array(weight).fill(fault));
const STALL_TIMEOUT = '5s';

/** Three workers, the last with its workflow cache off. Each is replaced when a fault ends it. */
export async function startFleet(rig, env, root) {
  const settings = [{}, {}, { maxCachedWorkflows: 0 }].map((temporal) => ({
    root,
    temporal,
    stallTimeout: STALL_TIMEOUT,
  }));
  const slots = await Promise.all(settings.map(async (own) => ({ own, worker: await rig.startWorker(own) })));
  const violations = [];

  async function stop(worker, signal) {
    worker.signal(signal);
    const [code, endedBy] = await worker.exited;
    if (signal === 'SIGKILL' ? endedBy !== signal : code !== 0) {
      violations.push(`worker ${worker.pid} ended with ${endedBy ?? code} on ${signal}:\n${worker.log.slice(-6000)}`);
    }
  }

  async function replace(slot, signal) {
    await stop(slot.worker, signal);
    slot.worker = await rig.startWorker(slot.own);
  }

  let thawsAt = 0;
  const wasFrozen = () => Date.now() < thawsAt + 10_000;

  async function freeze({ worker }, ms) {
    thawsAt = Math.max(thawsAt, Date.now() + ms);
    worker.signal('SIGSTOP');
    await sleep(ms);
    worker.signal('SIGCONT');
  }

  const usingServer = new Set();
  let outage;

  async function killServer(downMs) {
    await Promise.allSettled(usingServer);
    process.kill((await runningServer(env)).pid, 'SIGKILL');
    await sleep(downMs);
    await startServer({ env });
  }

  /** Keeps the server alive for `work`, so that an operator knows whether a command took effect. */
  async function withServer(work) {
    while (outage) await outage;
    const working = work();
    usingServer.add(working);
    return working.finally(() => usingServer.delete(working));
  }

  const settled = () => Promise.all(slots.map(({ busy }) => busy));

  /** Begins one fault and returns its name. A worker is left alone while it starts, drains or is frozen. */
  async function strike(dice) {
    const [fault, slot, ms] = [dice.pick(FAULTS), dice.pick(slots), dice.between(1000, 9000)];
    if (fault === 'server SIGKILL') {
      // A worker that is still connecting would rightly refuse to start.
      await settled();
      outage = killServer(ms).finally(() => {
        outage = undefined;
      });
      await outage;
      return fault;
    }
    await slot.busy;
    await sleep(dice.between(300, 1800));
    slot.busy = fault === 'SIGSTOP' ? freeze(slot, ms) : replace(slot, fault);
    // A failure surfaces where the slot is next awaited.
    slot.busy.catch(() => {});
    return fault;
  }

  /** Drains every worker, so that no request is still on its way when the bills are read. */
  async function drain() {
    await settled();
    await Promise.all(slots.map((slot) => stop(slot.worker, 'SIGTERM')));
    return violations;
  }

  return { strike, withServer, wasFrozen, drain };
}
