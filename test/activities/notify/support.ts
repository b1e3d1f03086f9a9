import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { serve } from '../../library/support.js';
import { collect, until } from '../../support/waiting.js';

export const SECRET = `whsec_${randomBytes(32).toString('base64')}`;
process.env.DOGGED_WEBHOOK_SECRET = SECRET;

/** A receiver that checks each signature. `answer` gives the status for a message, and can be replaced. */
export async function startReceiver(answer = () => 204) {
  const receiver = { answer, attempts: [], taken: [] };
  const origin = await serve(async (request, response) => {
    const { headers } = request;
    const message = { id: headers['webhook-id'], ...new Webhook(SECRET).verify(await buffer(request), headers) };
    receiver.attempts.push(message);
    const status = await receiver.answer(message);
    if (status < 300) receiver.taken.push(message);
    response.writeHead(status).end();
  });
  return Object.assign(receiver, {
    url: `${origin}/hooks/zebrafish-token`,
    until: (count) => until(() => receiver.taken.length >= count && receiver.taken),
    told: () => receiver.taken.map(({ type, data }) => `${type} ${data.status}`),
  });
}

export const notifiersOf = ({ client, taskQueue }) =>
  collect(client.workflow.list({ query: `WorkflowType = 'doggedNotify' AND TaskQueue = '${taskQueue}'` }));

/** After this, no other message can come. */
export const untilAllSent = (agent, notifiers = 1) =>
  until(async () => {
    const all = await notifiersOf(agent);
    return all.length >= notifiers && all.every(({ status }) => status.name === 'COMPLETED');
  });
