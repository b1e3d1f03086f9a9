// What an operator can do in the Temporal UI.
import { randomUUID } from 'node:crypto';
import { eventsOf } from '../../src/runs/history/events.js';
import { collect, until } from './waiting.js';

export const terminate = (client, id) => client.workflow.getHandle(id).terminate();

/** Resets a run to the workflow task in which it did something. `matches` picks that event; the first, unless `nth` says. */
export async function resetTo(client, workflowId, matches, { nth = 0, runId } = {}) {
  const events = await collect(eventsOf(client, { workflowId, runId }));
  const event = events.filter(matches)[nth];
  const task = events.findLast(
    (other) => other.workflowTaskCompletedEventAttributes && +other.eventId < +event.eventId,
  );
  await client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId: task.eventId,
    requestId: randomUUID(),
  });
}

export const schedules = (name) => (event) => event.activityTaskScheduledEventAttributes?.activityType.name === name;
export const startsSubAgent = (event) => event.startChildWorkflowExecutionInitiatedEventAttributes;

export async function remove(client, workflowId) {
  await client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId } });
  const describe = () => client.workflow.getHandle(workflowId).describe();
  await until(() =>
    describe().then(
      () => false,
      (error) => error.name === 'WorkflowNotFoundError',
    ),
  );
}
