import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const WEBHOOK_SECRET = `whsec_${Buffer.from('a key for the recordings').toString('base64')}`;

/** Keeps each webhook that is posted, with its id, and answers 503 to those that `refuses` picks. */
export async function startReceiver(refuses = () => false) {
  const messages = [];
  const server = createServer(async (request, response) => {
    const message = { id: request.headers['webhook-id'], ...(await json(request)) };
    messages.push(message);
    response.writeHead(refuses(message) ? 503 : 204).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, messages, close: () => server.close() };
}
