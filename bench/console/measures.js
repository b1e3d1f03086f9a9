// The requests of the console's pages, in the order in which a browser makes them.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { connect } from '../../dist/client.js';
import { LONG_RUN, startRun, WAITING_RUNS } from './store.js';

const LIST = '/api/runs?waitingFirst=true&limit=50';
const LATEST_STEPS = 30;

const readJson = async (get, path) => (await get(path)).json();
const countSteps = (stream) => stream.match(/^data: \{"type":"step"/gm).length;

/** Each checks what it got. `steps` is the number of the long run's steps that call a tool. */
export const PAGES = {
  async list(get) {
    const runs = await readJson(get, LIST);
    assert.equal(runs.length, 50);
    assert.equal(
      runs.findIndex(({ status }) => status !== 'waiting'),
      WAITING_RUNS,
    );
  },
  async search(get) {
    assert.deepEqual(await readJson(get, `${LIST}&words=nowhere`), []);
  },
  async searchOld(get) {
    const [{ id }, ...others] = await readJson(get, `${LIST}&words=short`);
    assert.deepEqual([id, others], ['short', []]);
  },
  async report(get, steps) {
    assert.equal((await readJson(get, `/api/runs/${LONG_RUN}`)).lastStep, steps + 1);
    assert.match(await (await get(`/api/runs/${LONG_RUN}/report?format=fragment`)).text(), /Done\./);
  },
  async steps(get) {
    const { lastStep } = await readJson(get, `/api/runs/${LONG_RUN}`);
    const latest = await get(`/api/runs/${LONG_RUN}/events?fromStep=${lastStep - LATEST_STEPS + 1}`);
    assert.ok(countSteps(await latest.text()) >= LATEST_STEPS);
  },
};

/** Seconds for one page from a fresh server. */
export function timePage(stage, page, steps) {
  return stage.withServer(async (get) => {
    await readJson(get, '/api/server');
    const start = performance.now();
    await page(get, steps);
    return (performance.now() - start) / 1000;
  });
}

/** Bytes from Temporal for the library's `events()` of one run. */
function costOfReader(stage, id) {
  return stage.countBytes(async (address) => {
    const connection = await Connection.connect({ address });
    const dogged = await connect({ client: new Client({ connection }) });
    for await (const _event of dogged.get(id).events());
    await connection.close();
  });
}

/** Bytes from Temporal for a server whose viewers each get every step of one run. */
function costOfViewers(stage, id, steps, viewers, onJoined) {
  async function watch(get) {
    const streams = await Promise.all(Array.from({ length: viewers }, () => get(`/api/runs/${id}/events`)));
    onJoined?.();
    await Promise.all(streams.map(async (stream) => assert.ok(countSteps(await stream.text()) > steps)));
  }
  return stage.countBytes((temporal) => stage.withServer(watch, { temporal, worker: false }));
}

export async function shareStored(stage, steps, viewers) {
  return { reader: await costOfReader(stage, LONG_RUN), viewers: await costOfViewers(stage, LONG_RUN, steps, viewers) };
}

/** The reader and the viewers follow the same run, from its first step. */
export function shareLive(stage, steps, viewers) {
  let onJoined;
  const joined = new Promise((resolve) => {
    onJoined = resolve;
  });
  stage.onStep = () => joined;
  return stage.withServer(async () => {
    const { id } = await startRun(stage, randomUUID(), steps);
    const costs = await Promise.all([costOfReader(stage, id), costOfViewers(stage, id, steps, viewers, onJoined)]);
    return { reader: costs[0], viewers: costs[1] };
  });
}
