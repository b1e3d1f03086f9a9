// Chat Completions: the request.
import type OpenAI from 'openai';
import { likelyTokens } from '../../../workflows/rules/conversation/context.js';
import {
  type Block,
  blocksOf,
  type CallBlock,
  inputObject,
  textOf,
} from '../../../workflows/rules/conversation/messages.js';
import { jsonBytes } from '../../../workflows/rules/text.js';
import { claudeName } from '../../catalog.js';
import { PICTURE_TOKENS } from '../../prompt.js';
import type { Image, Prompt } from '../../provider.js';
import { ChatReader } from './chat-reader.js';
import { dataUrl, messagesOf, type Protocol, textIn } from './protocol.js';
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

export const CHAT: Protocol = {
  refusals: {
    maxTokens: /(unsupported|not supported|deprecated).*max_completion_tokens/is,
    usage: /stream_options/,
    cache: /cache_control|content.{0,40}\bstring/is,
  },
  send: (client, prompt, refused) => client.chat.completions.create(chatRequest(prompt, refused)).asResponse(),
  read: (listener) => new ChatReader(listener),
};
