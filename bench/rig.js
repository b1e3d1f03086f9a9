// One embedded server in a temporary home, and the processes that a measurement needs.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { connect } from '../dist/client.js';
import { startServer, stopServer } from '../dist/temporal/embedded/server.js';
import { startScriptedModel } from '../dist/testing/index.js';
import { questionOf, scriptOf } from './workload.js';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Each takes its task queue as one more argument. */
const WORKERS = {
  dogged: [here('../dist/cli/main.js'), 'worker', '--json', '--config', here('tools.js'), '--task-queue'],
  baseline: [here('baseline-worker.js')],
};

export async function openRig() {
  const home = mkdtempSync(join(tmpdir(), 'dogged-bench-'));
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|TEMPORAL|OTEL)_/.test(name));
  const env = { ...Object.fromEntries(inherited), DOGGED_HOME: home, BASELINE_BUNDLE: join(home, 'baseline.js') };
  const bundle = await bundleWorkflowCode({
    workflowsPath: here('baseline-workflows.js'),
    logger: new DefaultLogger('ERROR'),
  });
  writeFileSync(env.BASELINE_BUNDLE, bundle.code);
  const { address } = await startServer({ env, onNotice: console.error });
  const client = new Client({ connection: await Connection.connect({ address }) });

  async function startWorker(kind, taskQueue, modelEnv) {
    const [module, ...args] = WORKERS[kind];
    const child = fork(module, [...args, taskQueue], {
      env: { ...env, ...modelEnv, TEMPORAL_ADDRESS: address },
      execArgv: ['--import', new URL('memory-probe.js', import.meta.url).href],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const errors = text(child.stderr);
    const exited = once(child, 'exit');
    const died = async () => Promise.reject(new Error(`The worker died. ${await errors}`));
    const hear = (emitter, event) => Promise.race([once(emitter, event), exited.then(died)]);
    // Either kind of worker prints one line, when it is ready.
    await hear(child.stdout, 'data');
    return {
      peakMiB: async () => child.send('memory') && (await hear(child, 'message'))[0].peakMiB,
      kill: () => child.kill('SIGKILL') && exited,
    };
  }

  return {
    client,

    /** Runs `measure` with a fresh worker for the floor and the textbook design. */
    async withBaseline(measure) {
      const taskQueue = randomUUID();
      const worker = await startWorker('baseline', taskQueue);
      const start = (type, steps) =>
        client.workflow.start(type, { taskQueue, workflowId: randomUUID(), args: [steps] });
      return measure({ start, worker }).finally(worker.kill);
    },

    /** Runs `measure` with a fresh dogged worker and scripted model. */
    async withDogged(onStep, measure) {
      const taskQueue = randomUUID();
      const model = await startScriptedModel(
        scriptOf((step, turn) => onStep(step, model, turn)),
        { keepRequests: false },
      );
      const dogged = await connect({ client, taskQueue });
      const stage = {
        model,
        worker: await startWorker('dogged', taskQueue, model.env),
        async replaceWorker() {
          await stage.worker.kill();
          stage.worker = await startWorker('dogged', taskQueue, model.env);
        },
        start: (steps, callsPerTurn) =>
          dogged.start({
            question: questionOf(randomUUID(), steps, callsPerTurn),
            tools: ['slice'],
            maxSteps: steps + 5,
            maxUsd: 10_000,
          }),
      };
      return measure(stage).finally(() => Promise.all([stage.worker.kill(), model.close()]));
    },

    async close() {
      await client.connection.close();
      await stopServer(env);
      rmSync(home, { recursive: true });
    },
  };
}
