import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Usage } from './bill.js';
import { errorBody, errorOfType } from './errors.js';
import type { Output, Written } from './reply.js';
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

type Event = { type: string } & Record<string, unknown>;

export const jsonWire = (body: unknown): Wire => ({
  status: 200,
  headers: { 'content-type': 'application/json' },
  chunks: [JSON.stringify(body)],
});

export function errorWire(error: ErrorReply, requestId: string): Wire {
  const { headers, chunks } = jsonWire({ ...errorBody(error), request_id: requestId });
  return { status: error.status, headers: { ...headers, ...error.headers }, chunks };
}

export function plainWire(answer: Answer, reply: MessageReply, requestId: string): Wire {
  const { fault, chunkDelayMs: delayMs } = reply;
  if (typeof fault === 'object') return errorWire(errorOfType(fault.type), requestId);
  const content = answer.output.content.map(({ block }) => block);
  const wire = jsonWire({ ...envelope(answer), content, ...stopFields(answer, reply), usage: answer.usage });
  const chunks = fault ? wire.chunks.map((json) => json.slice(0, json.length / 2)) : wire.chunks;
  return { ...wire, chunks, delayMs, ending: fault };
}

export function streamWire(answer: Answer, reply: MessageReply): Wire {
  const { fault, chunkDelayMs: delayMs } = reply;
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
  const content = answer.output.content.flatMap(blockEvents);
  const events: Event[] = [
    { type: 'message_start', message: { ...envelope(answer), ...unfinished, usage } },
    { type: 'ping' },
    ...(fault ? content.slice(0, midway(content)) : content),
  ];
  if (!fault) events.push({ type: 'message_delta', delta: stopFields(answer, reply), usage: totals }, STOP);
  if (typeof fault === 'object') events.push(errorBody(errorOfType(fault.type)));
  return {
    status: 200,
    headers: { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache' },
    chunks: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),
    delayMs,
    ending: typeof fault === 'string' ? fault : 'end',
  };
}

/** For one block, so that a huge reply does not take minutes to stream. */
const MAX_DELTAS = 200;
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

/** Just after the middle delta, so that a block is left open. */
function midway(events: Event[]): number {
  const deltas = events.flatMap(({ type }, at) => (type === 'content_block_delta' ? [at] : []));
  return (deltas[Math.floor(deltas.length / 2)] ?? -1) + 1;
}

function blockEvents(written: Written, index: number): Event[] {
  const { start, deltas } = splitBlock(written);
  return [
    { type: 'content_block_start', index, content_block: start },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

function splitBlock({ block, partialJson }: Written): { start: object; deltas: Event[] } {
  const pieces = (type: string, field: string, text: string) =>
    (text.match(new RegExp(`.{1,${Math.max(40, Math.ceil(text.length / MAX_DELTAS))}}`, 'gsu')) ?? []).map((piece) => ({
      type,
      [field]: piece,
    }));
  switch (block.type) {
    case 'text':
      return {
        start: { ...block, text: '', citations: block.citations && [] },
        deltas: [
          ...(block.citations ?? []).map((citation) => ({ type: 'citations_delta', citation })),
          ...pieces('text_delta', 'text', block.text),
        ],
      };
    case 'thinking':
      return {
        start: { ...block, thinking: '', signature: '' },
        deltas: [
          ...pieces('thinking_delta', 'thinking', block.thinking),
          { type: 'signature_delta', signature: block.signature },
        ],
      };
    case 'tool_use':
    case 'server_tool_use':
      return {
        start: { ...block, input: {} },
        deltas: pieces('input_json_delta', 'partial_json', partialJson ?? JSON.stringify(block.input)),
      };
    default:
      return { start: block, deltas: [] };
  }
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
