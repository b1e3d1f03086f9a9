// The stored runs that the console is measured on.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { defaultPayloadConverter } from '@temporalio/common';
import pLimit from 'p-limit';
import { questionOf } from '../workload.js';

export const LONG_RUN = 'long';
export const WAITING_RUNS = 5;
const COPIES_AT_ONCE = 32;
const COMPLETE_WORKFLOW = 4;

export const startRun = ({ dogged }, id, steps, options) =>
  dogged.start({ id, question: questionOf(id, steps), tools: ['slice'], maxSteps: steps + 5, maxUsd: 1e4, ...options });

/** A workflow with a real run's input, memo and result. It takes two requests and no worker, and has no steps. */
async function storeCopy({ client, dogged }, { memo, input, result }, index) {
  const { namespace } = client.options;
  const about = { ...memo.about, question: `What does part ${index} do?`, startedAt: new Date().toISOString() };
  const [tags, toPayload] = [{ team: `team-${index % 10}` }, (value) => defaultPayloadConverter.toPayload(value)];
  const { eagerWorkflowTask } = await client.workflowService.startWorkflowExecution({
    namespace,
    requestId: randomUUID(),
    workflowId: `stored-${index}`,
    workflowType: { name: 'research' },
    taskQueue: { name: dogged.taskQueue },
    workflowTaskTimeout: { seconds: 120 },
    input,
    memo: { fields: { about: toPayload({ ...about, tags }), progress: toPayload(memo.progress) } },
    requestEagerExecution: true,
  });
  await client.workflowService.respondWorkflowTaskCompleted({
    namespace,
    taskToken: eagerWorkflowTask.taskToken,
    commands: [{ commandType: COMPLETE_WORKFLOW, completeWorkflowExecutionCommandAttributes: { result } }],
  });
}

async function storeCopies(stage, original, count) {
  const handle = stage.client.workflow.getHandle(original.id);
  const [{ memo }, { events }] = await Promise.all([handle.describe(), handle.fetchHistory()]);
  const { input } = events[0].workflowExecutionStartedEventAttributes;
  const { result } = events.at(-1).workflowExecutionCompletedEventAttributes;
  const limit = pLimit(COPIES_AT_ONCE);
  await Promise.all(
    Array.from({ length: count }, (_, index) => limit(storeCopy, stage, { memo, input, result }, index)),
  );
  // Temporal's list catches up later.
  const isListed = async () =>
    (await stage.client.workflow.count("WorkflowId STARTS_WITH 'stored-' AND ExecutionStatus = 'Completed'")).count ===
    count;
  while (!(await isListed())) await sleep(1000);
}

/** The runs that wait are the oldest, so the list has to find them. A worker must be serving. */
export async function fillStore(stage, { runs, steps }, timed) {
  for (let index = 0; index < WAITING_RUNS; index++)
    await startRun(stage, `waiting-${index}`, 1, { approve: ['slice'] });
  const original = await startRun(stage, 'short', 2);
  await original.result();
  await timed(`Storing ${runs} runs`, () => storeCopies(stage, original, runs));
  await timed(`Running ${steps} steps`, async () => (await startRun(stage, LONG_RUN, steps)).result());
}
