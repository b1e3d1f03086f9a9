// Takes a worker's notifications, checks their signatures, and prints one line for each:
//   export DOGGED_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)
//   node examples/receiver.js &
//   npx dogged run 'What does this project do?' --notify http://127.0.0.1:8787
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const MAX_BYTES = 10_000_000;
const secret = process.env.DOGGED_WEBHOOK_SECRET;
if (!secret) throw new Error('Set DOGGED_WEBHOOK_SECRET to the secret that the worker has.');
const webhook = new Webhook(secret);

// A message can come more than once. A real service keeps these ids in its database.
const handled = new Set();

/** @param {import('dogged/client').Notification} notification */
function handle({ type, data: { id, status, detail, answer, approvals } }) {
  const calls = approvals.map((call) => call.id);
  console.log(JSON.stringify({ type, id, status, detail, calls, answer }));
}

/** @param {import('node:http').IncomingMessage} request */
async function receive(request) {
  if (!(Number(request.headers['content-length']) <= MAX_BYTES)) return 413;
  const headers = /** @type {Record<string, string>} */ (request.headers);
  let notification;
  try {
    // The signature covers the bytes as they came, so nothing may parse them first.
    notification = webhook.verify(await buffer(request), headers);
  } catch {
    return 401;
  }
  if (!handled.has(headers['webhook-id'])) handle(/** @type {import('dogged/client').Notification} */ (notification));
  handled.add(headers['webhook-id']);
  return 204;
}

// After any answer but 2xx, the message is sent again.
const server = createServer(async (request, response) => {
  response.writeHead(await receive(request).catch(() => 500)).end();
});

server.listen(Number(process.env.PORT ?? 8787), '127.0.0.1', () => console.log(JSON.stringify(server.address())));
