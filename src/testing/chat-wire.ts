import type { ChatServer } from './chat-servers.js';
import { argumentsOf, callId, countsOf, seal, streamError, streamedBlocks } from './openai.js';
import type { MessageReply } from './types.js';
import { type Answer, eventWire, reported, type Wire, wholeWire } from './wire.js';

const FINISH: Record<string, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'content_filter',
};

const data = (value: unknown) => `data: ${typeof value === 'string' ? value : JSON.stringify(value)}\n\n`;

function thinkingDeltas(pieces: string[], signature: string | false, { thinking: place }: ChatServer): object[] {
  if (!place || place === 'signature') return [];
  if (place !== 'reasoning_details') return pieces.map((piece) => ({ [place]: piece }));
  const detail = { type: 'reasoning.text', index: 0 };
  return [
    ...pieces.map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text }] })),
    ...(signature ? [{ reasoning_details: [{ ...detail, signature }] }] : []),
  ];
}

function deltasOf({ output }: Answer, reply: MessageReply, server: ChatServer, streams: boolean): object[] {
  const blocks = streamedBlocks(output, reply);
  const calls = blocks.filter(({ block }) => block.type === 'tool_use');
  const thought = output.content.find(({ block }) => block.type === 'thinking')?.block;
  return blocks.flatMap((streamed) => {
    const { block, pieces, isDone } = streamed;
    if (block.type === 'thinking') return thinkingDeltas(pieces, isDone && block.signature, server);
    if (block.type !== 'tool_use') return pieces.map((content) => ({ content }));
    const index = calls.indexOf(streamed);
    const start = (written: string) => ({
      id: callId(block),
      type: 'function',
      function: { name: block.name, arguments: written },
    });
    if (server.thinking === 'signature' || !streams) {
      const isSigned = server.thinking === 'signature' && index === 0 && thought;
      const extra_content = isSigned ? { google: { thought_signature: seal(thought) } } : undefined;
      return { tool_calls: [{ ...start(argumentsOf(streamed)), extra_content }] };
    }
    const parts = [start(''), ...pieces.map((piece) => ({ function: { arguments: piece } }))];
    return parts.map((part) => ({ tool_calls: [{ index, ...part }] }));
  });
}

function usageOf(answer: Answer, reply: MessageReply, server: ChatServer) {
  const { input, cache, output, reasoning } = countsOf(answer);
  const usage = {
    prompt_tokens: input,
    // Gemini counts its thinking only in the total.
    completion_tokens: server.thinking === 'signature' ? output - reasoning : output,
    total_tokens: input + output,
    ...(!server.hasNoCache && { prompt_tokens_details: cache }),
  };
  return reported(usage, reply, 'end', { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 });
}

/** Texts and lists grow. */
function join(deltas: object[]): object {
  const message: Record<string, string | unknown[]> = {};
  for (const [field, more] of deltas.flatMap(Object.entries)) message[field] = message[field]?.concat(more) ?? more;
  return { role: 'assistant', content: null, ...message };
}

export function chatWire(
  answer: Answer,
  reply: MessageReply,
  server: ChatServer,
  asked: { streams: boolean; usage: boolean },
): Wire {
  const { stopReason } = answer.output;
  const hidesCalls = stopReason === 'tool_use' && server.thinking === 'signature';
  const finish_reason = hidesCalls ? 'stop' : (FINISH[stopReason] ?? stopReason);
  const deltas = deltasOf(answer, reply, server, asked.streams);
  const usage = usageOf(answer, reply, server);
  const envelope = { id: answer.id.replace('msg_', 'chatcmpl-'), created: 0, model: answer.model };
  if (!asked.streams) {
    const choices = [{ index: 0, message: join(deltas), finish_reason }];
    return wholeWire({ ...envelope, object: 'chat.completion', choices, usage }, reply);
  }
  const chunk = (fields: object) => data({ ...envelope, object: 'chat.completion.chunk', ...fields });
  const choice = (delta: object, finish_reason: string | null = null) =>
    chunk({ choices: [{ index: 0, delta, finish_reason }] });
  const error = streamError(reply);
  const frames = error?.isFirst
    ? []
    : [': alive\n\n', ...[{ role: 'assistant', content: '' }, ...deltas].map((delta) => choice(delta))];
  if (error) frames.push(data(error.body));
  if (!reply.fault) {
    frames.push(
      choice({}, finish_reason),
      ...(asked.usage && usage ? [chunk({ choices: [], usage })] : []),
      data('[DONE]'),
    );
  }
  return eventWire(frames, reply);
}
