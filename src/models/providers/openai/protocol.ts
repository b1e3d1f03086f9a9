// What OpenAI's two protocols have in common.
import { randomBytes } from 'node:crypto';
import type OpenAI from 'openai';
import { isObject } from '../../../schema/json-schema.js';
import type { CallBlock, Message } from '../../../workflows/rules/conversation/messages.js';
import { parseBody } from '../../api-error.js';
import type { ApiError, Completion, Image, Prompt, StreamOptions, UsageReport } from '../../provider.js';

/** Where a reader reports what it sees. */
export interface Listener extends Pick<StreamOptions, 'onOutput'> {
  onCounts(counts: Omit<UsageReport, 'regional' | 'final'>): void;
}

/** Builds one reply from raw events. Servers leave out much that the SDK's own accumulator insists on. */
export interface Reader {
  take(event: unknown): void;
  /** Takes a body that came in place of a stream. */
  takeWhole(body: unknown): void;
  /** Nothing, until the server has said how the reply ends. */
  result(): Completion | ApiError | undefined;
}

export interface Protocol {
  /** Parts of a request that some servers refuse, each with the words in which they do. */
  refusals: Record<string, RegExp>;
  /** `refused` names the parts to do without. */
  send(client: OpenAI, prompt: Prompt, refused: string[]): Promise<Response>;
  read(listener: Listener): Reader;
}

export const textIn = (value: unknown) => (typeof value === 'string' ? value : '');

export const listIn = <Item>(value: Item[] | null | undefined): Item[] => (Array.isArray(value) ? value : []);

export function messagesOf({ messages }: Prompt): Message[] {
  return typeof messages === 'string' ? [{ role: 'user', content: [{ type: 'text', text: messages }] }] : messages;
}

export const dataUrl = ({ type, data }: Image) => `data:${type};base64,${data}`;

/** Arguments that are not a JSON object stay text, which the tool refuses in words that the model can act on. */
export function callBlock(id: unknown, name: unknown, written: string, opaque: CallBlock['opaque'] = {}): CallBlock {
  const parsed = written.trim() === '' ? {} : parseBody(written);
  const input = isObject(parsed) ? parsed : written;
  const kept = { ...opaque, ...(written !== JSON.stringify(input) && { arguments: written }) };
  return {
    type: 'tool_use',
    id: textIn(id) || `call_${randomBytes(8).toString('hex')}`,
    name: textIn(name) || 'unnamed',
    input,
    ...(Object.keys(kept).length > 0 && { opaque: kept }),
  };
}

/** Their input includes what the cache read and wrote, and ours does not. */
export function splitUsage(all: unknown, details: unknown, output: unknown): Parameters<Listener['onCounts']>[0] {
  const cacheRead = Object(details).cached_tokens ?? 0;
  // The second name is LiteLLM's.
  const cacheWrite = Object(details).cache_write_tokens ?? Object(details).cache_creation_tokens ?? undefined;
  const input = typeof all === 'number' ? all - cacheRead - (cacheWrite ?? 0) : undefined;
  return { input, cacheRead, cacheWrite, output };
}
