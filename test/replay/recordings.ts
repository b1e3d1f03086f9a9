import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Client } from '@temporalio/client';
import proto from '@temporalio/proto';

const { History } = proto.temporal.api.history.v1;

export const FOLDER = 'test/fixtures/histories';
export const fileOf = (name) => `${FOLDER}/${name}.json.gz`;

/** Stack traces and identities describe the machine that recorded, and replay does not read them. */
const portable = (key, value) => (key === 'stackTrace' || key === 'identity' ? undefined : value);

/** A recording is a list of Temporal runs: `{ workflowId, history, state }`, where `state` is the one that `extend` would get. */
export function saveRecording(name, runs) {
  const plain = runs.map((run) => ({ ...run, history: History.create(run.history).toJSON() }));
  writeFileSync(fileOf(name), gzipSync(JSON.stringify(plain, portable)));
}

export function loadRecording(name) {
  const runs = JSON.parse(gunzipSync(readFileSync(fileOf(name))).toString());
  return runs.map((run) => ({ ...run, history: History.fromObject(run.history) }));
}

/** A client whose only history is the recorded one. It has no connection. */
export function clientOver(history) {
  const workflowService = {
    getWorkflowExecutionHistory: async () => ({ history, nextPageToken: [] }),
    listWorkflowExecutions: async () => ({ executions: [], nextPageToken: [] }),
  };
  return new Client({ connection: { workflowService, plugins: [], withAbortSignal: (_signal, call) => call() } });
}
