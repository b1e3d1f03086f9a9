// The events that carry a reply's content.
import { countTokens } from './prompt.js';
import type { Output, Written } from './reply.js';
import type { MessageReply } from './types.js';

export type Event = { type: string } & Record<string, unknown>;

/** For one block, so that a huge reply does not take minutes to stream. */
const MAX_DELTAS = 200;

/** Those that are sent before the reply's fault, if it has one. */
export function contentEvents({ content }: Output, { fault }: MessageReply): Event[] {
  if (typeof fault === 'object' && (fault.at ?? 'midway') !== 'midway') return [];
  const events = content.flatMap(blockEvents);
  return fault ? events.slice(0, midway(events)) : events;
}

/** The part of the output that an error event leaves to be billed. */
export function outputBeforeError(output: Output, reply: MessageReply, bytesPerToken: number): Output {
  const events = contentEvents(output, reply);
  const pieces = events
    .map(({ delta }) => Object(delta))
    .map((delta) => delta.text ?? delta.thinking ?? delta.partial_json);
  const tokens = Math.min(output.tokens, countTokens(pieces.join(''), bytesPerToken));
  return { ...output, tokens, ...(events.length === 0 && { searches: 0, extraInputTokens: 0 }) };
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
