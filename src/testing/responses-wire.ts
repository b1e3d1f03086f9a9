import type { Event } from './events.js';
import { argumentsOf, callId, countsOf, seal, streamError, streamedBlocks } from './openai.js';
import type { Written } from './reply.js';
import type { MessageReply } from './types.js';
import { type Answer, eventWire, frame, reported, type Wire, wholeWire } from './wire.js';

const WHOLE = ['end_turn', 'tool_use', 'stop_sequence'];
const INCOMPLETE: Record<string, string> = {
  max_tokens: 'max_output_tokens',
  model_context_window_exceeded: 'max_output_tokens',
  refusal: 'content_filter',
};

/** An item, how it first appears, the part of it that is streamed, and the event for each piece. */
function toItem({ id, output }: Answer, written: Written, index: number) {
  const { block } = written;
  const named = (kind: string) => `${kind}_${id.slice('msg_'.length)}_${index}`;
  if (block.type === 'thinking') {
    const summary = block.thinking ? [{ type: 'summary_text', text: block.thinking }] : [];
    const item = { id: named('rs'), type: 'reasoning', summary, encrypted_content: seal(block) };
    const part = { event: 'reasoning_summary_part', at: { summary_index: 0 }, whole: summary[0] };
    return { item, start: { summary: [], encrypted_content: 'partial' }, part, delta: 'reasoning_summary_text' };
  }
  if (block.type === 'tool_use') {
    const call = { call_id: callId(block), name: block.name, arguments: argumentsOf(written) };
    const item = { id: named('fc'), type: 'function_call', status: 'completed', ...call };
    return { item, start: { status: 'in_progress', arguments: '' }, delta: 'function_call_arguments' };
  }
  const phase = output.content.some((each) => each.block.type === 'tool_use') ? 'commentary' : 'final_answer';
  const content = [{ type: 'output_text', text: 'text' in block ? block.text : '', annotations: [] }];
  const item = { id: named('msg'), type: 'message', role: 'assistant', status: 'completed', phase, content };
  const part = { event: 'content_part', at: { content_index: 0 }, whole: content[0] };
  return { item, start: { status: 'in_progress', content: [] }, part, delta: 'output_text' };
}

function toResponse(answer: Answer, reply: MessageReply) {
  const { stopReason, content } = answer.output;
  const { input, cache, output, reasoning } = countsOf(answer);
  const usage = {
    input_tokens: input,
    input_tokens_details: cache,
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
  const isWhole = WHOLE.includes(stopReason);
  return {
    id: answer.id.replace('msg_', 'resp_'),
    object: 'response',
    model: answer.model,
    status: isWhole ? 'completed' : 'incomplete',
    error: null,
    incomplete_details: isWhole ? null : { reason: INCOMPLETE[stopReason] ?? stopReason },
    output: content.map((written, index) => toItem(answer, written, index).item),
    usage: reported(usage, reply, 'end'),
  };
}

export function responsesWire(answer: Answer, reply: MessageReply, streams: boolean): Wire {
  const response = toResponse(answer, reply);
  if (!streams) return wholeWire(response, reply);
  const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  const content = streamedBlocks(answer.output, reply).flatMap(({ index, pieces, isDone, ...written }): Event[] => {
    const { item, start, part, delta } = toItem(answer, written, index);
    const at = { output_index: index };
    const within = { ...at, item_id: item.id, ...part?.at };
    const partEvent = (stage: string, fields = {}) =>
      part?.whole ? [{ type: `response.${part.event}.${stage}`, ...within, part: { ...part.whole, ...fields } }] : [];
    return [
      { type: 'response.output_item.added', ...at, item: { ...item, ...start } },
      ...partEvent('added', { text: '' }),
      ...pieces.map((piece) => ({ type: `response.${delta}.delta`, ...within, delta: piece })),
      ...(isDone ? partEvent('done') : []),
      ...(isDone ? [{ type: 'response.output_item.done', ...at, item }] : []),
    ];
  });
  const ending = reply.fault ? [] : [{ type: `response.${response.status}`, response }];
  const error = streamError(reply);
  const events: Event[] = error?.isFirst ? [] : [{ type: 'response.created', response: begun }, ...content, ...ending];
  if (error) events.push({ type: 'error', ...Object(error.body) });
  const frames = events.map((event, sequence_number) => frame(event.type, { ...event, sequence_number }));
  return eventWire(frames, reply);
}
