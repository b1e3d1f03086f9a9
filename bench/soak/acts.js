// What an operator does in Temporal, to any Temporal run of a tree.
import { randomUUID } from 'node:crypto';
import { isGrpcServiceError, WorkflowNotFoundError } from '@temporalio/client';

/** Invalid argument, not found, failed precondition: the run has closed or gone since it was listed. */
const TOO_LATE = [3, 5, 9];
const SHARE_AIMED_AT_OPEN_RUNS = 0.75;

const handleOf = (client, { workflowId, runId }) => client.workflow.getHandle(workflowId, runId);

const ACTS = {
  terminate: (client, target) => handleOf(client, target).terminate(),
  cancel: (client, target) => handleOf(client, target).cancel(),
  delete: (client, { workflowId, runId }) =>
    client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId, runId } }),
  async reset(client, { workflowId, runId }, dice) {
    const { events } = await handleOf(client, { workflowId, runId }).fetchHistory();
    const task = dice.pick(events.filter((event) => event.workflowTaskCompletedEventAttributes));
    if (!task) return false;
    return client.workflowService.resetWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId, runId },
      workflowTaskFinishEventId: task.eventId,
      requestId: randomUUID(),
    });
  },
};
const CHOICES = [
  'terminate',
  'terminate',
  'terminate',
  'reset',
  'reset',
  'reset',
  'reset',
  'cancel',
  'cancel',
  'delete',
];

/** Every Temporal run of a run and of its sub-agents. */
export async function membersOf(client, id) {
  const members = [];
  for await (const { workflowId, runId, status } of client.workflow.list({ query: `WorkflowId STARTS_WITH "${id}"` })) {
    members.push({ workflowId, runId, isOpen: status.name === 'RUNNING' });
  }
  return members;
}

/** Most acts hit an open run. A reset or a delete can also hit a closed one, such as an earlier context window. */
export function chooseAct(members, dice) {
  const name = dice.pick(CHOICES);
  const needsOpen = ['terminate', 'cancel'].includes(name) || dice.chance(SHARE_AIMED_AT_OPEN_RUNS);
  const targets = members.filter(({ isOpen }) => isOpen || !needsOpen);
  const subAgents = targets.filter(({ workflowId }) => workflowId.includes('~'));
  return { name, target: dice.pick(subAgents.length > 0 && dice.chance(0.3) ? subAgents : targets) };
}

/** False if it came too late to have any effect. */
export async function perform(client, { name, target }, dice) {
  try {
    if (name === 'cancel' && (await handleOf(client, target).describe()).status.name !== 'RUNNING') return false;
    return (await ACTS[name](client, target, dice)) !== false;
  } catch (error) {
    const cause = isGrpcServiceError(error) ? error : error.cause;
    if (error instanceof WorkflowNotFoundError || TOO_LATE.includes(cause?.code)) return false;
    throw error;
  }
}
