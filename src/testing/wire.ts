import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Usage } from './bill.js';
import { asHttpError, errorBody } from './errors.js';
import { contentEvents, type Event } from './events.js';
import type { Output } from './reply.js';
import type { ErrorReply, MessageReply } from './types.js';

/** A client that meets a reset at once may discard bytes that it had not read yet. */
const PAUSE_BEFORE_DROP_MS = 25;

/** A response, decided but not yet sent. */
export interface Wire {
  status: number;
  headers: Record<string, string>;
  chunks: string[];
  delayMs?: number;
  ending?: 'drop' | 'stall' | 'end';
}

export interface Answer {
  id: string;
  model: string;
  output: Output;
  usage: Usage;
}

export const jsonWire = (body: unknown): Wire => ({
  status: 200,
  headers: { 'content-type': 'application/json' },
  chunks: [JSON.stringify(body)],
});

export function errorWire(error: ErrorReply, requestId: string): Wire {
  const { status, body = { ...errorBody(error), request_id: requestId } } = error;
  const text = { headers: { 'content-type': 'text/plain' }, chunks: [String(body)] };
  const { headers, chunks } = typeof body === 'string' ? text : jsonWire(body);
  return { status, headers: { ...headers, ...error.headers }, chunks };
}

export function gatewayWire({ status, headers, body }: ErrorReply): Wire {
  if (body !== undefined) return errorWire({ status, headers, body }, '');
  return { status, headers: { 'content-type': 'text/html', ...headers }, chunks: [`<html><h1>${status}</h1></html>`] };
}

/** The usage as a gateway reports it at the start or the end of a reply. */
export function reported(
  usage: object,
  { usage: garbling }: MessageReply,
  at: 'start' | 'end',
  zero: object = { input_tokens: 0, output_tokens: 0 },
): object | undefined {
  if (garbling === 'none' || garbling === `no_${at}`) return undefined;
  if (garbling === 'zero') return zero;
  return typeof garbling === 'object' ? { ...usage, ...garbling } : usage;
}

export const frame = (name: string, data: unknown) =>
  `event: ${name}\ndata: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;

export function plainWire(answer: Answer, reply: MessageReply, requestId: string): Wire {
  if (typeof reply.fault === 'object') return errorWire(asHttpError(reply.fault), requestId);
  const content = answer.output.content.map(({ block }) => block);
  const body = {
    ...envelope(answer),
    content,
    ...stopFields(answer, reply),
    usage: reported(answer.usage, reply, 'end'),
  };
  return wholeWire(body, reply);
}

const endingOf = ({ fault }: MessageReply) => (typeof fault === 'string' ? fault : 'end');

export function wholeWire(body: object, reply: MessageReply): Wire {
  const wire = jsonWire(body);
  const chunks = reply.fault ? wire.chunks.map((json) => json.slice(0, json.length / 2)) : wire.chunks;
  return { ...wire, chunks, delayMs: reply.chunkDelayMs, ending: endingOf(reply) };
}

export function eventWire(chunks: string[], reply: MessageReply): Wire {
  const headers = { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache' };
  return { status: 200, headers, chunks, delayMs: reply.chunkDelayMs, ending: endingOf(reply) };
}

export function streamWire(answer: Answer, reply: MessageReply): Wire {
  const { fault } = reply;
  const { cache_creation, service_tier, inference_geo, ...totals } = answer.usage;
  const usage = {
    ...answer.usage,
    // Server tools have not run yet.
    input_tokens: totals.input_tokens - answer.output.extraInputTokens,
    output_tokens: Math.min(1, totals.output_tokens),
    output_tokens_details: null,
    server_tool_use: null,
  };
  const unfinished = { content: [], stop_reason: null, stop_sequence: null, stop_details: null };
  const events: Event[] = [
    { type: 'message_start', message: { ...envelope(answer), ...unfinished, usage: reported(usage, reply, 'start') } },
    { type: 'ping' },
    ...contentEvents(answer.output, reply),
  ];
  if (!fault)
    events.push(
      { type: 'message_delta', delta: stopFields(answer, reply), usage: reported(totals, reply, 'end') },
      STOP,
    );
  const error = typeof fault === 'object' ? fault : undefined;
  const chunks = error?.at === 'first' ? [] : events.map((event) => frame(event.type, event));
  if (error) chunks.push(frame('error', error.body ?? errorBody(asHttpError(error))));
  return eventWire(chunks, reply);
}

const STOP = { type: 'message_stop' };

const envelope = ({ id, model }: Answer) => ({ id, type: 'message', role: 'assistant', model, container: null });

function stopFields({ output }: Answer, { refusalCategory }: MessageReply) {
  const refusal = { type: 'refusal', category: refusalCategory ?? null, explanation: null };
  return {
    stop_reason: output.stopReason,
    stop_sequence: null,
    stop_details: output.stopReason === 'refusal' ? refusal : null,
  };
}

/** Rejects if the client goes away during a pause. Without pauses, all is written before this returns. */
export async function send(response: ServerResponse, wire: Wire, signal: AbortSignal): Promise<void> {
  const { status, headers, chunks, delayMs, ending = 'end' } = wire;
  response.writeHead(status, headers);
  for (const chunk of delayMs ? chunks : [chunks.join('')]) {
    if (delayMs) await sleep(delayMs, undefined, { signal });
    response.write(chunk);
  }
  if (ending === 'end') response.end();
  if (ending === 'drop') {
    await sleep(PAUSE_BEFORE_DROP_MS, undefined, { signal });
    response.destroy();
  }
}
