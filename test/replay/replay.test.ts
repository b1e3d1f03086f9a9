import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { defaultPayloadConverter } from '@temporalio/common';
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { readExecution } from '../../src/runs/history/reading.js';
import { clientOver, FOLDER, loadRecording } from './recordings.js';
import { SCENARIOS } from './scenarios.js';

const names = readdirSync(FOLDER).map((file) => file.replace('.json.gz', ''));
const failures = {};
const replayed = {};
const runs = names.flatMap((name) =>
  loadRecording(name).map((run, index) => ({ ...run, name: `${name} ${index + 1}` })),
);

const runIdOf = ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.originalExecutionRunId;

beforeAll(async () => {
  const logger = new DefaultLogger('ERROR');
  Runtime.install({ logger });
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: resolve('dist/workflows/index.js'),
    workflowInterceptorModules: [resolve('dist/workflows/interceptors.js'), resolve('test/replay/witness.ts')],
    logger,
  });
  const saw = ({ runId }, json) => {
    replayed[runId] = [...(replayed[runId] ?? []), JSON.parse(json).value];
  };
  const sinks = { witness: { saw: { fn: saw, callDuringReplay: true } } };
  for await (const { runId, error } of Worker.runReplayHistories({ workflowBundle, sinks }, runs))
    failures[runId] = error ?? null;
});

test('every scenario has been recorded', () => {
  expect(names).toEqual(expect.arrayContaining(Object.keys(SCENARIOS)));
});

describe.each(runs)('$name', (run) => {
  test('replays with the same activity inputs and result', () => {
    expect(failures[runIdOf(run)]).toBeNull();
    const recorded = run.history.events
      .flatMap(
        (event) =>
          event.activityTaskScheduledEventAttributes?.input ??
          event.workflowExecutionCompletedEventAttributes?.result ??
          [],
      )
      .map(({ payloads }) => defaultPayloadConverter.fromPayload(payloads[0]));
    // Later releases may add fields.
    expect(replayed[runIdOf(run)] ?? []).toMatchObject(recorded);
  });

  if (run.state) {
    test('still gives the state that `extend` starts from', async () => {
      const { state } = await readExecution(clientOver(run.history), { workflowId: run.workflowId });
      // Release 0.1 rebuilt these two sizes a little too large after a step with several calls.
      const { bytes: _bytes, measured: _measured, ...conversation } = run.state.conversation;
      expect(state).toMatchObject({ ...run.state, conversation, notices: expect.arrayContaining(run.state.notices) });
    });
  }
});
