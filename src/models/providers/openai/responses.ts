import type OpenAI from 'openai';
import { type Block, blocksOf, type Message } from '../../../workflows/rules/conversation/messages.js';
import { fingerprint } from '../../../workflows/rules/fingerprint.js';
import type { StopReason } from '../../../workflows/rules/run/protocol.js';
import type { ApiError, Completion, Prompt } from '../../provider.js';
import { sendable } from '../../reply.js';
import {
  callBlock,
  dataUrl,
  type Listener,
  listIn,
  messagesOf,
  type Protocol,
  type Reader,
  splitUsage,
  textIn,
} from './protocol.js';
import { schemaForOpenAI } from './schemas.js';

/** The model's own items go back as they came, and in order. */
function toItems(block: Block, role: Message['role']): object[] {
  switch (block.type) {
    case 'tool_result':
      return [{ type: 'function_call_output', call_id: block.tool_use_id, output: block.content }];
    case 'tool_use': {
      const { id, name, input, opaque } = block;
      return [{ type: 'function_call', call_id: id, name, arguments: JSON.stringify(input), ...opaque }];
    }
    case 'text': {
      const { text, opaque } = block;
      return [
        opaque ? { ...opaque, content: [{ type: 'output_text', text, annotations: [] }] } : { role, content: text },
      ];
    }
    default:
      return block.opaque ? [block.opaque] : [];
  }
}

function buildInput(prompt: Prompt): object[] {
  const { picture, messages: text } = prompt;
  if (!picture)
    return messagesOf(prompt).flatMap(({ role, content }) => content.flatMap((block) => toItems(block, role)));
  const image = { type: 'input_image', image_url: dataUrl(picture), detail: 'high' };
  return [{ role: 'user', content: [image, { type: 'input_text', text }] }];
}

export function responsesRequest(prompt: Prompt, refused: string[]): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { model, maxTokens, system, tools = [], noTools, effort, cache } = prompt;
  const input = buildInput(prompt);
  const summary = prompt.showThinking && !refused.includes('summary') ? 'auto' : undefined;
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function' as const,
    name,
    description,
    parameters: schemaForOpenAI(inputSchema),
    // Otherwise optional arguments can become required.
    strict: false,
  }));
  return {
    model: model.id,
    stream: true,
    // Temporal is the only store, so the reasoning has to come back to us.
    store: false,
    ...(!refused.includes('encryptedReasoning') && { include: ['reasoning.encrypted_content'] }),
    // A project can default to a tier that costs twice as much.
    service_tier: 'default',
    max_output_tokens: maxTokens,
    ...(system && { instructions: system }),
    input: input as OpenAI.Responses.ResponseInput,
    ...(functions.length > 0 && { tools: functions, ...(noTools && { tool_choice: 'none' }) }),
    ...((effort || summary) && { reasoning: { effort, summary } }),
    ...(cache && { prompt_cache_key: fingerprint([system, input[0]], 32) }),
  };
}

type Item = OpenAI.Responses.ResponseOutputItem;
type Response = OpenAI.Responses.Response;

const CUT_SHORT = new Map<unknown, StopReason>([
  ['max_output_tokens', 'max_tokens'],
  ['max_tokens', 'max_tokens'],
  ['content_filter', 'refusal'],
]);

const partsOf = (item: Item) => (item.type === 'message' ? listIn(item.content) : []);
const textsIn = (parts: object[] | undefined) => listIn(parts).map((part) => textIn(Object(part).text));

/** What is neither a call nor part of the answer is kept whole, as thinking: a reasoning item needs the item after it. */
function toBlock(item: Item, hasAnswer: boolean): Block {
  if (item.type === 'function_call') {
    const { type: _type, call_id, name, arguments: written, ...opaque } = item;
    return callBlock(call_id, name, textIn(written), opaque);
  }
  if (item.type === 'message') {
    const { content, ...opaque } = item;
    const text = textsIn(content).join('');
    const isAside = text.trim() === '' || (hasAnswer && item.phase === 'commentary');
    return isAside ? { type: 'thinking', thinking: text, opaque: { ...item } } : { type: 'text', text, opaque };
  }
  const shown = item.type === 'reasoning' ? [...textsIn(item.summary), ...textsIn(item.content)] : [];
  return { type: 'thinking', thinking: shown.join('\n\n'), opaque: { ...item } };
}

export class ResponsesReader implements Reader {
  /** Only a finished item is sure to have all of its encrypted reasoning. */
  private readonly finished: Item[] = [];
  private response?: Response;
  private error?: unknown;

  constructor(private readonly listener: Listener) {}

  take(event: OpenAI.Responses.ResponseStreamEvent): void {
    const { onOutput } = this.listener;
    switch (event.type) {
      case 'response.output_item.added':
        onOutput('data', '');
        break;
      case 'response.output_text.delta':
        onOutput('text', textIn(event.delta));
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        onOutput('thinking', textIn(event.delta));
        break;
      case 'response.output_item.done':
        this.finished.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.takeWhole({ ...event.response, status: event.type.replace('response.', '') });
        break;
      case 'error':
        this.error = event;
    }
  }

  takeWhole(body: unknown): void {
    const response: Response = Object(body);
    if (response.status === 'failed') this.error ??= response.error ?? 'The response failed.';
    else if (response.status === 'completed' || response.status === 'incomplete') this.response = response;
    else return;
    const { usage } = response;
    if (usage) this.listener.onCounts(splitUsage(usage.input_tokens, usage.input_tokens_details, usage.output_tokens));
  }

  result(): Completion | ApiError | undefined {
    const { response, error } = this;
    if (error) return { kind: 'error', body: error };
    if (!response) return undefined;
    const output = listIn(response.output);
    const items = this.finished.length >= output.length ? this.finished : output;
    const hasAnswer = items.some((item) => item.type === 'message' && item.phase === 'final_answer');
    const content = sendable(items.map((item) => toBlock(item, hasAnswer)));
    const reason = response.incomplete_details?.reason;
    const natural = blocksOf(content, 'tool_use').length > 0 ? 'tool_use' : 'end_turn';
    const stopReason = response.status === 'completed' ? natural : (CUT_SHORT.get(reason) ?? 'unknown');
    const declines = items.flatMap(partsOf).some((part) => part.type === 'refusal');
    if (declines || stopReason === 'refusal')
      return { kind: 'reply', stopReason: 'refusal', content: [], refusal: reason };
    return { kind: 'reply', stopReason, content };
  }
}

export const RESPONSES: Protocol = {
  refusals: {
    summary: /verified to generate reasoning summaries|reasoning\.summary/i,
    encryptedReasoning: /Encrypted content is not supported/i,
  },
  send: (client, prompt, refused) => client.responses.create(responsesRequest(prompt, refused)).asResponse(),
  read: (listener) => new ResponsesReader(listener),
};
