// The default client. It sends a request as bytes and encodes each block once: a string of the whole conversation at
// every step, which `fetch` copies and V8 collects late, costs a worker about 100 MiB.
import Anthropic from '@anthropic-ai/sdk';
import { proxyFetch } from '../../../platform/network/fetch.js';

type Request = Pick<Anthropic.MessageCreateParams, 'messages'>;

const COMMA = Buffer.from(',');
const encodedBlocks = new WeakMap<object, Buffer>();

const joined = (items: Buffer[][]) => items.flatMap((parts, index) => (index > 0 ? [COMMA, ...parts] : parts));

function encodeBlock(block: object): Buffer[] {
  const bytes = encodedBlocks.get(block) ?? Buffer.from(JSON.stringify(block));
  encodedBlocks.set(block, bytes);
  return [bytes];
}

function encodeMessage({ role, content }: Anthropic.MessageParam): Buffer[] {
  if (typeof content === 'string') return encodeBlock({ role, content });
  return [Buffer.from(`{"role":"${role}","content":[`), ...joined(content.map(encodeBlock)), Buffer.from(']}')];
}

function encodeRequest({ messages, ...rest }: Request): Buffer {
  const opening = Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"messages":[`);
  return Buffer.concat([opening, ...joined(messages.map(encodeMessage)), Buffer.from(']}')]);
}

/** Node 20's `fetch` fails to repeat a body of bytes after a redirect. It can repeat a Blob, which is collected late. */
async function fetchWithBytes(url: Parameters<typeof fetch>[0], init?: RequestInit): Promise<Response> {
  if (!Buffer.isBuffer(init?.body)) return proxyFetch(url, init);
  const response = await proxyFetch(url, { ...init, redirect: 'manual' });
  if (response.status !== 307 && response.status !== 308) return response;
  await response.body?.cancel();
  return proxyFetch(url, { ...init, body: new Blob([init.body]) });
}

class BytesClient extends Anthropic {
  protected override async prepareOptions(options: Anthropic.RequestOptions): Promise<void> {
    if (Object(options.body).messages) options.body = encodeRequest(options.body as Request);
  }
}

/** What is not given comes from the SDK's variables. */
export function createClient(options: { baseURL?: string; apiKey?: string; authToken?: string } = {}): Anthropic {
  const defaultHeaders = { 'content-type': 'application/json' };
  return new BytesClient({ ...options, defaultHeaders, fetch: fetchWithBytes, openTelemetry: false });
}
