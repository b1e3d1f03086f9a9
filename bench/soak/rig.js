// Worker processes on one task queue, and runs that record all that they ask of the model and the tools.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Client } from '@temporalio/client';
import { connect } from '../../dist/client.js';
import { startScriptedModel } from '../../dist/testing/index.js';
import { fingerprint } from '../../dist/workflows/rules/fingerprint.js';
import { optionsOf, pageText, replyTo } from './workload.js';

export const API_KEY = 'the-right-key-for-the-soak';

export async function openRig(connection) {
  const taskQueue = `faults-${randomUUID()}`;
  const { address } = connection.options;
  const dogged = await connect({ client: new Client({ connection }), taskQueue });
  const workers = [];
  const subjects = new Map();

  async function useTool({ runId, ...call }, worker) {
    const subject = subjects.get(runId.split('~')[0]);
    subject.calls.push({ ...call, runId, pid: worker.pid });
    const { fault } = Object(await subject.onTool?.(call));
    return { text: pageText(call.page), fault };
  }

  /** Resolves once the worker is polling. `onContinue` can hold the task that `holdsContinueAsNew` names. */
  async function startWorker({ onContinue, ...settings } = {}) {
    const argument = JSON.stringify({ address, taskQueue, apiKey: API_KEY, openWeb: true, ...settings });
    const child = fork(new URL('worker.js', import.meta.url), [argument], { silent: true, execArgv: [] });
    const worker = { pid: child.pid, log: '', signal: (name) => child.kill(name), exited: once(child, 'exit') };
    workers.push(worker);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        worker.log += text;
      });
    }
    child.on('message', async ({ id, question }) => {
      if (!question) return;
      const value = await (question.continuing ? onContinue() : useTool(question, worker));
      // The callback takes the error of writing to a worker that has been killed meanwhile.
      child.send({ id, value }, () => {});
    });
    const [first] = await Promise.race([once(child, 'message'), worker.exited]);
    if (!first?.ready) throw new Error(`A worker did not start:\n${worker.log}`);
    return worker;
  }

  /**
   * A model and an id for a run that has yet to start. `onRequest` can hold a reply back or return another. `onTool`
   * can hold a tool, or return the `fault` that it is to have.
   */
  async function prepareRun(plan, { onRequest, onTool } = {}) {
    const requests = [];
    const script = async (turn) => {
      requests.push(fingerprint(turn.request));
      const reply = (plan.replyTo ?? replyTo)(plan, turn);
      return (await onRequest?.(turn, reply)) ?? reply;
    };
    const model = await startScriptedModel(script, { apiKey: API_KEY, keepRequests: false });
    const id = `${plan.name}-${randomUUID().slice(0, 8)}-${new URL(model.url).port}`;
    const subject = { plan, model, requests, calls: [], onTool, run: dogged.get(id) };
    subjects.set(id, subject);
    return subject;
  }

  async function startRun(plan, hooks) {
    const subject = await prepareRun(plan, hooks);
    await dogged.start({ id: subject.run.id, ...optionsOf(plan) });
    return subject;
  }

  async function close() {
    for (const worker of workers) worker.signal('SIGKILL');
    await Promise.all(workers.map(({ exited }) => exited));
    await Promise.all([...subjects.values()].map(({ model }) => model.close()));
  }

  return { dogged, client: dogged.temporal, startWorker, prepareRun, startRun, close };
}

/** The run with its result, once it has one. */
export async function finished(subject) {
  return { ...subject, result: await subject.run.result() };
}
