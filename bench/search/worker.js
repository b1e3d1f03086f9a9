import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { startScriptedModel } from '../../dist/testing/index.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const PROBE = fileURLToPath(new URL('probe.js', import.meta.url));
const MS_A_TICK = 10;

/** Of a process and its children together, from Linux's /proc. Each one's peak counts, whenever it came. */
function usage(pid) {
  const read = (name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const ticks = read('stat').split(') ').at(-1).split(' ').slice(11, 15);
  const children = (read(`task/${pid}/children`).match(/\d+/g) ?? []).map(usage);
  const total = (own, field) => children.reduce((sum, child) => sum + child[field], own);
  return {
    peakMiB: total(Number(/VmHWM:\s*(\d+)/.exec(read('status'))?.[1] ?? 0) / 1024, 'peakMiB'),
    cpuMs: total(MS_A_TICK * ticks.reduce((sum, count) => sum + Number(count), 0), 'cpuMs'),
  };
}

/** Runs `measure` with a fresh `dogged worker`, an empty root and an empty cache, or the cache in the folder `kept`. */
export async function withWorker(rig, measure, { checkout = CHECKOUT, probe = true, embeddings = 'off', kept } = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'dogged-bench-'));
  const [root, cache] = ['root', 'cache'].map((name) => join(kept ?? scratch, name));
  mkdirSync(root, { recursive: true });
  const model = await startScriptedModel(() => 'No run is started.');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|TEMPORAL|OTEL)_/.test(name));
  const args = ['worker', '--json', '--task-queue', randomUUID(), ...(probe ? ['--config', PROBE] : [])];
  const child = fork(join(checkout, 'dist/cli/main.js'), args, {
    cwd: root,
    env: {
      ...Object.fromEntries(inherited),
      ...model.env,
      DOGGED_HOME: join(scratch, 'home'),
      XDG_CACHE_HOME: cache,
      DOGGED_EMBEDDINGS: embeddings,
      TEMPORAL_ADDRESS: rig.client.connection.options.address,
    },
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const errors = text(child.stderr);
  const exited = once(child, 'exit');
  const died = async () => Promise.reject(new Error(`The worker died. ${await errors}`));
  const hear = (emitter, event) => Promise.race([once(emitter, event), exited.then(died)]);
  try {
    await hear(child.stdout, 'data');
    const call = async (tool, args) => child.send({ tool, args }) && (await hear(child, 'message'))[0];
    return await measure({ root, cache, call, usage: () => usage(child.pid) });
  } finally {
    child.kill('SIGKILL');
    await Promise.all([exited, model.close()]);
    rmSync(scratch, { recursive: true, maxRetries: 5 });
  }
}
