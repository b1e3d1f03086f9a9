// What OpenAI's two protocols share. Each reads a request into the Messages API's form, on which the model works.
import { z } from 'zod';
import { asHttpError, Rejection } from './errors.js';
import { contentEvents } from './events.js';
import { EFFORTS } from './models.js';
import type { Output, Written } from './reply.js';
import type { Block, MessageRequest } from './request.js';
import type { ErrorReply, MessageReply } from './types.js';
import type { Answer } from './wire.js';

export const functionName = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
export const effort = z.enum(EFFORTS);
export const toolChoice = z.enum(['auto', 'none']).default('auto');

export const parameters = z
  .looseObject({ type: z.literal('object'), properties: z.looseObject({}) })
  .refine(
    (schema) => !['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((keyword) => keyword in schema),
    'schema must not have oneOf, anyOf, allOf, enum or not at the top level',
  )
  .refine(
    (schema) => !nodesOf(schema).some((node) => node.type === 'array' && !node.items),
    'array schema missing items',
  );

/** Every object in a schema. */
export function nodesOf(value: unknown): Record<string, unknown>[] {
  if (typeof value !== 'object' || value === null) return [];
  return [{ ...value }, ...Object.values(value).flatMap(nodesOf)];
}

type Message = MessageRequest['messages'][number];

export const says = (role: Message['role'], ...content: Block[]): Message => ({ role, content });

export const textBlock = (text: string) => ({ type: 'text' as const, text });

export function callBlock(id: string, name: string, written: string): Block {
  try {
    return { type: 'tool_use', id, name, input: JSON.parse(written) };
  } catch {
    return { type: 'tool_use', id, name, input: written as never };
  }
}

/** These protocols have no mark for a failure, so it is read from the way in which dogged words one. */
export function resultBlock(id: string, text: string): Block {
  return { type: 'tool_result', tool_use_id: id, content: [textBlock(text)], is_error: text.startsWith('error: ') };
}

export function toTool(tool: { name: string; description?: string; parameters: z.infer<typeof parameters> }) {
  const { name, description, parameters: schema } = tool;
  return { name, description, input_schema: schema } as MessageRequest['tools'][number];
}

/** A thought as an opaque text. It holds no secret, and its signature shows any change. */
export const seal = (block: Block) => Buffer.from(JSON.stringify(block)).toString('base64');

export function unseal(sealed: string, path: string): Block & { type: 'thinking' } {
  try {
    const { thinking, signature } = JSON.parse(Buffer.from(sealed, 'base64').toString());
    return { type: 'thinking', thinking: thinking.toString(), signature: signature.toString() };
  } catch {
    throw new Rejection(`${path}: The encrypted content could not be verified.`);
  }
}

export const callId = (block: { id: string }) => block.id.replace('toolu_', 'call_');

export function argumentsOf({ block, partialJson }: Written): string {
  const input: unknown = 'input' in block ? block.input : '';
  return partialJson ?? (typeof input === 'string' ? input : JSON.stringify(input));
}

/** Each block as far as it is streamed before the reply's fault, if it has one. */
export function streamedBlocks(output: Output, reply: MessageReply) {
  const events = contentEvents(output, reply);
  return output.content.flatMap((written, index) => {
    const own = events.filter((event) => event.index === index);
    const deltas = own.map(({ delta }) => Object(delta));
    const pieces: string[] = deltas.flatMap((delta) => delta.text ?? delta.thinking ?? delta.partial_json ?? []);
    const isRaw = 'input' in written.block && typeof written.block.input === 'string';
    const isDone = own.at(-1)?.type === 'content_block_stop';
    return own.length > 0 ? { ...written, index, pieces: isRaw ? [argumentsOf(written)] : pieces, isDone } : [];
  });
}

/** Input includes what the cache read and wrote. */
export function countsOf({ usage }: Answer) {
  const { cache_read_input_tokens: cached_tokens, cache_creation_input_tokens: cache_write_tokens } = usage;
  return {
    input: usage.input_tokens + cached_tokens + cache_write_tokens,
    cache: { cached_tokens, cache_write_tokens },
    output: usage.output_tokens,
    reasoning: usage.output_tokens_details.thinking_tokens,
  };
}

export function errorBody({ status, type, message, errorCode }: ErrorReply) {
  const usual = status >= 500 ? 'server_error' : 'invalid_request_error';
  const code = errorCode ?? { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null;
  return { error: { message: message ?? `Scripted ${type ?? status}`, type: type ?? usual, param: null, code } };
}

/** The body of the reply's error event, and whether it is the stream's only event. */
export function streamError({ fault }: MessageReply) {
  if (typeof fault !== 'object') return undefined;
  return { body: fault.body ?? errorBody(asHttpError(fault)), isFirst: fault.at === 'first' };
}
