// A server need not have the search attribute for a run's status, and refuses any use of one that it lacks.
import type { Client } from '@temporalio/client';
import { STATUS_ATTRIBUTE } from '../../workflows/rules/run/progress.js';
import { shellQuote } from '../../workflows/rules/text.js';

const ANSWER_MS = 3000;

/** Asks with a query, since Temporal Cloud does not let a client list attributes. No answer counts as no. */
export function hasStatusAttribute(client: Client): Promise<boolean> {
  const query = `${STATUS_ATTRIBUTE.name} STARTS_WITH 'waiting'`;
  const request = { namespace: client.options.namespace, query, pageSize: 1 };
  return client
    .withDeadline(Date.now() + ANSWER_MS, () => client.workflowService.listWorkflowExecutions(request))
    .then(
      () => true,
      () => false,
    );
}

/** A finding for `doctor`. */
export async function checkStatusAttribute(client: Client): Promise<{ status: 'ok' | 'warn'; detail: string }> {
  const { name } = STATUS_ATTRIBUTE;
  if (await hasStatusAttribute(client)) return { status: 'ok', detail: `The Temporal UI can filter runs by ${name}.` };
  const namespace = shellQuote(client.options.namespace);
  const fix = `temporal operator search-attribute create --namespace ${namespace} --name ${name} --type Keyword`;
  return {
    status: 'warn',
    detail: `The keyword ${name} was not found, so the Temporal UI cannot filter runs by status. Add it with \`${fix}\`, or on Temporal Cloud in the namespace's settings.`,
  };
}
