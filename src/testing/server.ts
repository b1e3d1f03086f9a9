import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { REPLY_ROUTES, ScriptedApi } from './api.js';
import { BATCH_ROUTE, ScriptedBatches } from './batches.js';
import { HttpError, Rejection } from './errors.js';
import type { Protocol } from './protocols.js';
import type { Script, ScriptedModel, ScriptedModelOptions } from './types.js';
import { send, type Wire } from './wire.js';

const MAX_BODY_BYTES = 32_000_000;
const MAX_BATCH_BYTES = 256_000_000;

/** Starts a strict stand-in for Anthropic's and OpenAI's APIs on loopback, whose replies come from `script`. */
export async function startScriptedModel(script: Script, options: ScriptedModelOptions = {}): Promise<ScriptedModel> {
  const { apiKey = 'scripted-model-key', port = 0 } = options;
  const api = new ScriptedApi(script, options);
  const rejections: string[] = [];
  const batches = new ScriptedBatches((params, id) => api.answerInBatch(params, id), rejections, options.onBatch);
  let received = 0;

  async function decide(request: IncomingMessage, id: string, signal: AbortSignal): Promise<Wire> {
    const route = `${request.method} ${request.url?.split('?')[0]}`;
    const isBatch = BATCH_ROUTE.test(route);
    const body = await readBody(request, isBatch ? MAX_BATCH_BYTES : MAX_BODY_BYTES);
    const protocol = api.protocols[providerAsked(route, request)];
    try {
      if (!body) throw new HttpError({ status: 413, message: 'Request exceeds the maximum size' });
      checkHeaders(request, apiKey, protocol);
      if (isBatch) return await batches.serve(route, body, new URL(request.url ?? '', url));
      return await api.answer({ id, route, protocol, betas: String(request.headers['anthropic-beta']), body, signal });
    } catch (error) {
      const failure = error instanceof HttpError ? error : new Rejection(`The reply could not be written: ${error}`);
      if (failure instanceof Rejection) rejections.push(failure.message);
      return protocol.error(failure.reply, id);
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const id = `req_scripted_${++received}`;
    const gone = new AbortController();
    response.setHeader('request-id', id);
    response.on('close', () => response.writableEnded || gone.abort());
    try {
      const wire = await decide(request, id, gone.signal);
      await api.timed(() => send(response, wire, gone.signal));
    } catch (error) {
      if (request.complete && !gone.signal.aborted) rejections.push(`The reply could not be sent: ${error}`);
      response.destroy();
    }
  }

  // Idle connections stay open: closing one just as it is reused would be a fault that no script asked for.
  const server = createServer({ keepAliveTimeout: 0 }, serve).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    apiKey,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: apiKey, OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: apiKey },
    requests: api.requests,
    reviews: api.reviews,
    batches: batches.all,
    rejections,
    bill: api.bill,
    get busyMs() {
      return api.busyMs;
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Undefined if too large. The rest is still read, or the client would see a reset instead of the error. */
async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
  }
  return size <= maxBytes ? Buffer.concat(chunks) : undefined;
}

function providerAsked(route: string, { headers }: IncomingMessage): Protocol['provider'] {
  const isOpenAIClient = !headers['anthropic-version'] && !headers['x-api-key'];
  return REPLY_ROUTES[route] ?? (isOpenAIClient && !route.includes('/messages') ? 'openai-compatible' : 'anthropic');
}

function checkHeaders({ headers }: IncomingMessage, apiKey: string, { provider, needsNoKey }: Protocol): void {
  if (needsNoKey) return;
  if (headers.authorization !== `Bearer ${apiKey}` && headers['x-api-key'] !== apiKey) {
    throw new HttpError({ status: 401, message: 'invalid API key' });
  }
  if (provider === 'anthropic' && !headers['anthropic-version'])
    throw new Rejection('anthropic-version: header is required');
}
