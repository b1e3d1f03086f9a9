// One embedded server in a temporary home, and the processes that a measurement needs.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { connect } from '../dist/client.js';
import { startServer, stopServer } from '../dist/local/server.js';
import { startScriptedModel } from '../dist/testing/index.js';
import { questionOf, scriptOf } from './workload.js';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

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
    const child = fork(here('worker.js'), [kind, taskQueue], {
      env: { ...env, ...modelEnv, TEMPORAL_ADDRESS: address },
    });
    const exited = once(child, 'exit');
    const hear = () =>
      Promise.race([once(child, 'message'), exited.then(() => Promise.reject(new Error('The worker died.')))]);
    await hear();
    return {
      peakMiB: async () => child.send('memory') && (await hear())[0].peakMiB,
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
