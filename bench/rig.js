// An embedded server in a temporary home, and the processes that a measurement needs.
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
import { startServer, stopServer } from '../dist/platform/temporal/embedded/server.js';
import { startScriptedModel } from '../dist/testing/index.js';
import { startOwnServer } from './own-server.js';
import { questionOf, scriptOf } from './workload.js';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Each takes its task queue as one more argument. */
const WORKERS = {
  dogged: [here('../dist/cli/main.js'), 'worker', '--json', '--config', here('tools.js'), '--task-queue'],
  plain: [here('../dist/cli/main.js'), 'worker', '--json', '--task-queue'],
  library: [here('library-worker.js')],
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
  const rig = await rigOn((await startServer({ env, onNotice: console.error })).address, env);
  return {
    ...rig,

    /** Runs `measure` on a server that has only these settings changed. */
    async withOwnServer(settings, measure) {
      const server = await startOwnServer(settings);
      try {
        const own = await rigOn(server.address, env);
        return await measure({ ...own, requests: server.requests }).finally(() => own.client.connection.close());
      } finally {
        await server.stop();
      }
    },

    async close() {
      await rig.client.connection.close();
      await stopServer(env);
      rmSync(home, { recursive: true });
    },
  };
}

async function rigOn(address, env) {
  const client = new Client({ connection: await Connection.connect({ address }) });

  async function startWorker(kind, taskQueue, modelEnv, flags = []) {
    const [module, ...args] = WORKERS[kind];
    const child = fork(module, [...args, taskQueue, ...flags], {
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
    child.stdout.resume();
    return {
      pid: child.pid,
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

    /** Runs `measure` with a fresh worker at `root`. Without a script, the model is the real one. */
    async withSurveys({ root, script, keepRequests = false }, measure) {
      const taskQueue = randomUUID();
      const model = script && (await startScriptedModel(script, { keepRequests }));
      const keys = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('ANTHROPIC_')));
      const worker = await startWorker('plain', taskQueue, model?.env ?? keys, ['--root', root]);
      const dogged = await connect({ client, taskQueue, root });
      return measure({ dogged, model, worker, taskQueue }).finally(() => Promise.all([worker.kill(), model?.close()]));
    },

    /** Runs `measure` with fresh dogged workers and a scripted model. */
    async withDogged(onStep, measure, { kind = 'dogged', workers = 1, flags } = {}) {
      const taskQueue = randomUUID();
      const model = await startScriptedModel(
        scriptOf((step, turn) => onStep(step, model, turn)),
        { keepRequests: false },
      );
      const dogged = await connect({ client, taskQueue });
      const addWorker = () => startWorker(kind, taskQueue, model.env, flags);
      const others = await Promise.all(Array.from({ length: workers - 1 }, addWorker));
      const stage = {
        model,
        worker: await addWorker(),
        async replaceWorker() {
          await stage.worker.kill();
          stage.worker = await addWorker();
        },
        start: (steps, callsPerTurn) =>
          dogged.start({
            question: questionOf(randomUUID(), steps, callsPerTurn),
            tools: ['slice'],
            maxSteps: steps + 5,
            maxUsd: 10_000,
          }),
      };
      return measure(stage).finally(() =>
        Promise.all([...[stage.worker, ...others].map(({ kill }) => kill()), model.close()]),
      );
    },
  };
}
