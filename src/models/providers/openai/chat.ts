import type OpenAI from 'openai';
import { likelyTokens } from '../../../workflows/rules/conversation/context.js';
import {
  type Block,
  blocksOf,
  type CallBlock,
  inputObject,
  textOf,
} from '../../../workflows/rules/conversation/messages.js';
import type { StopReason } from '../../../workflows/rules/run/protocol.js';
import { jsonBytes } from '../../../workflows/rules/text.js';
import { claudeName } from '../../catalog.js';
import { PICTURE_TOKENS } from '../../prompt.js';
import type { ApiError, Completion, Image, Prompt } from '../../provider.js';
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
import { schemaForAnyServer } from './schemas.js';

type Wire = { role: string; content: string | null } & Record<string, unknown>;

/** The conversation is compacted before less than this share of the window is left. */
const LEAST_REPLY_SHARE = 0.125;

function toCall(block: CallBlock): object {
  const { arguments: written, ...opaque } = block.opaque ?? {};
  // Servers parse earlier calls for their chat template, and fail on arguments that are not an object.
  const args = (typeof block.input !== 'string' && textIn(written).trim()) || JSON.stringify(inputObject(block));
  return { id: block.id, type: 'function', function: { name: block.name, arguments: args }, ...opaque };
}

function assistantMessage(content: Block[]): Wire {
  const calls = blocksOf(content, 'tool_use').map(toCall);
  const [thought] = blocksOf(content, 'thinking');
  const { field, ...opaque } = thought?.opaque ?? {};
  return {
    role: 'assistant',
    content: textOf(content) || null,
    ...(typeof field === 'string' && { [field]: thought?.thinking }),
    ...opaque,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function buildMessages(prompt: Prompt): Wire[] {
  const wire: Wire[] = prompt.system ? [{ role: 'system', content: prompt.system }] : [];
  for (const { role, content } of messagesOf(prompt)) {
    if (role === 'assistant') {
      wire.push(assistantMessage(content));
      continue;
    }
    for (const result of blocksOf(content, 'tool_result')) {
      wire.push({ role: 'tool', tool_call_id: result.tool_use_id, content: result.content });
    }
    const [last, text] = [wire.at(-1), textOf(content)];
    // Many chat templates insist that roles alternate.
    if (text && last?.role === 'user') last.content += `\n\n${text}`;
    else if (text) wire.push({ role, content: text });
  }
  return wire;
}

/** Other models cache unasked. Claude's hosts cache only up to a mark. */
export const marksCache = ({ model, cache }: Prompt, refused: string[]) =>
  Boolean(cache && claudeName(model.id)) && !refused.includes('cache');

/** Marks the system prompt, the end of this request and the end of the one before, as on Anthropic's own API. */
function withCacheMarks(wire: Wire[]): object[] {
  const ends = wire.filter(
    ({ role }, at) => role !== 'assistant' && (wire[at + 1]?.role ?? 'assistant') === 'assistant',
  );
  const marked = [wire.find(({ role }) => role === 'system'), ...ends.slice(-2)];
  return wire.map((message) =>
    marked.includes(message) && message.content
      ? { ...message, content: [{ type: 'text', text: message.content, cache_control: { type: 'ephemeral' } }] }
      : message,
  );
}

/**
 * Ollama ignores `tool_choice`, so tools that may not be called are left out. Claude's hosts obey it, and refuse a
 * conversation that has calls and no tools.
 */
function buildTools({ model, tools = [], noTools }: Prompt) {
  if (tools.length === 0 || (noTools && !claudeName(model.id))) return {};
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function' as const,
    function: { name, description, parameters: schemaForAnyServer(inputSchema) },
  }));
  return { tools: functions, ...(noTools && { tool_choice: 'none' as const }) };
}

function withPicture(picture: Image, text: string): OpenAI.ChatCompletionMessageParam {
  return {
    role: 'user',
    content: [
      { type: 'image_url', image_url: { url: dataUrl(picture) } },
      { type: 'text', text },
    ],
  };
}

export function chatRequest(prompt: Prompt, refused: string[]): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, effort, picture } = prompt;
  const messages = marksCache(prompt, refused) ? withCacheMarks(buildMessages(prompt)) : buildMessages(prompt);
  const input = { messages: messages as OpenAI.ChatCompletionMessageParam[], ...buildTools(prompt) };
  // vLLM refuses a request whose longest reply would not fit the window.
  const room = Math.max(
    model.window - likelyTokens(jsonBytes(input)) - (picture ? PICTURE_TOKENS : 0),
    Math.floor(model.window * LEAST_REPLY_SHARE),
  );
  const limit = Math.min(prompt.maxTokens, room);
  return {
    model: model.id,
    stream: true,
    ...(!refused.includes('usage') && { stream_options: { include_usage: true } }),
    // A server that lacks the new name ignores it, which would lose the bound. One that lacks the old name says so.
    ...(refused.includes('maxTokens') ? { max_completion_tokens: limit } : { max_tokens: limit }),
    ...input,
    ...(picture && { messages: [withPicture(picture, `${prompt.messages}`)] }),
    ...(effort && { reasoning_effort: effort }),
  };
}

type Detail = Record<string, unknown>;

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  /** Gemini's signature. */
  extra_content?: unknown;
}

interface Delta {
  content?: unknown;
  refusal?: unknown;
  tool_calls?: CallDelta[];
  reasoning?: unknown;
  reasoning_content?: unknown;
  /** OpenRouter's. */
  reasoning_details?: Detail[];
  extra_content?: unknown;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown }[];
  usage?: Partial<OpenAI.CompletionUsage> | null;
}

const CUT_SHORT = new Map<string, StopReason>([
  ['length', 'max_tokens'],
  ['model_length', 'model_context_window_exceeded'],
  ['content_filter', 'refusal'],
]);
/** Whether there are calls is read from the reply, since Gemini says `stop` either way. */
const WHOLE = /^(stop|tool_calls|function_call|eos|eos_token|end_turn|tool_use|stop_sequence)$/i;
const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

/** A detail is streamed in pieces, and its signature covers the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push({ ...piece });
    return;
  }
  const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value));
  Object.assign(last, given, { [field]: textIn(last[field]) + textIn(piece[field]) });
}

export class ChatReader implements Reader {
  private text = '';
  private thinking = '';
  /** What goes back beside the message. `field` is the server's name for its thinking. */
  private readonly opaque: { field?: string; reasoning_details?: Detail[]; extra_content?: unknown } = {};
  private readonly calls: (CallDelta & { name: string; written: string })[] = [];
  private declines = false;
  private finish?: string;
  private error?: unknown;

  constructor(private readonly listener: Listener) {}

  take({ choices, usage }: Chunk): void {
    const [choice] = listIn(choices);
    this.takeDelta(choice?.delta ?? choice?.message ?? {});
    this.finish = choice?.finish_reason || this.finish;
    if (choice?.error || this.finish === 'error') this.error ??= choice?.error ?? 'The reply failed.';
    // A count that comes before the end does not cover the whole reply.
    if (!usage || !this.finish) return;
    const { prompt_tokens: input, completion_tokens: written, total_tokens: total } = usage;
    // Gemini leaves its thinking out of the completion, but not out of the total or the bill.
    const output = input && total && written !== undefined ? Math.max(written, total - input) : written;
    this.listener.onCounts(splitUsage(input, usage.prompt_tokens_details, output));
  }

  takeWhole(body: unknown): void {
    this.take(Object(body));
  }

  result(): Completion | ApiError | undefined {
    const { finish, error, text, thinking, opaque } = this;
    if (error) return { kind: 'error', body: error };
    if (!finish) return undefined;
    const natural = this.calls.length > 0 ? 'tool_use' : 'end_turn';
    const stopReason = WHOLE.test(finish) ? natural : (CUT_SHORT.get(finish) ?? 'unknown');
    if (stopReason === 'refusal') return { kind: 'reply', stopReason, content: [], refusal: finish };
    if (this.declines) return { kind: 'reply', stopReason: 'refusal', content: [] };
    const thought: Block[] = Object.keys(opaque).length > 0 ? [{ type: 'thinking', thinking, opaque }] : [];
    const calls = this.calls.map(({ id, name, written, extra_content }) =>
      callBlock(id, name, written, extra_content ? { extra_content } : {}),
    );
    return { kind: 'reply', stopReason, content: sendable([...thought, { type: 'text', text }, ...calls]) };
  }

  private takeDelta(delta: Delta): void {
    const { listener, opaque } = this;
    const field = REASONING_FIELDS.find((name) => textIn(delta[name]));
    if (field) {
      opaque.field ??= field;
      this.thinking += delta[field];
      listener.onOutput('thinking', textIn(delta[field]));
    }
    for (const piece of listIn(delta.reasoning_details)) {
      opaque.reasoning_details ??= [];
      addDetail(opaque.reasoning_details, piece);
      listener.onOutput('data', '');
    }
    if (delta.extra_content) opaque.extra_content = delta.extra_content;
    const parts = Array.isArray(delta.content) ? delta.content.map((part) => part?.text) : [delta.content];
    const text = parts.map(textIn).join('');
    this.text += text;
    if (text) listener.onOutput('text', text);
    this.declines ||= textIn(delta.refusal) !== '';
    for (const piece of listIn(delta.tool_calls)) this.takeCall(piece);
  }

  /** Some servers give no index, or the same one to every call. A new id, or else a second name, then starts the next. */
  private takeCall({ index, id, function: given, extra_content }: CallDelta): void {
    const { name, arguments: args } = given ?? {};
    let call = this.calls.findLast((each) => each.index === index);
    const isNext = id ? call?.id && call.id !== id : index === undefined && name && call?.name;
    if (!call || isNext) {
      call = { index, name: '', written: '' };
      this.calls.push(call);
    }
    const piece = typeof args === 'object' && args !== null ? JSON.stringify(args) : textIn(args);
    call.id ||= id;
    call.name ||= textIn(name);
    call.written += piece;
    call.extra_content ??= extra_content;
    this.listener.onOutput('data', piece);
  }
}

export const CHAT: Protocol = {
  refusals: {
    maxTokens: /(unsupported|not supported|deprecated).*max_completion_tokens/is,
    usage: /stream_options/,
    cache: /cache_control|content.{0,40}\bstring/is,
  },
  send: (client, prompt, refused) => client.chat.completions.create(chatRequest(prompt, refused)).asResponse(),
  read: (listener) => new ChatReader(listener),
};
