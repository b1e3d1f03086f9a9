import type Anthropic from '@anthropic-ai/sdk';
import type { Message } from '../../../workflows/rules/conversation/messages.js';
import type { Prompt } from '../../provider.js';

const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;

type WireMessage = { role: Message['role']; content: object[] };

/** A block gives the same object at every step, by which the client finds its encoding. */
const wireBlocks = new WeakMap<object, object>();

function withoutOurFields(block: object): object {
  const { meta: _meta, ...rest } = { meta: undefined, ...block };
  const wire = wireBlocks.get(block) ?? rest;
  wireBlocks.set(block, wire);
  return wire;
}

/** Joins turns of one role, for servers that insist on alternation. */
function toWire(messages: Message[]): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const { role, content } of messages) {
    const blocks = content.map(withoutOurFields);
    const last = wire.at(-1);
    if (last?.role === role) last.content.push(...blocks);
    else wire.push({ role, content: blocks });
  }
  return wire;
}

/**
 * Marks the end of this request and the end of the one before. The API looks back only 20 blocks for an earlier
 * write, so after a turn with many calls the first mark alone would miss it.
 */
function markBreakpoints(wire: WireMessage[]): void {
  for (const { content } of wire.filter(({ role }) => role === 'user').slice(-2)) {
    if (content.length > 0) content.push({ ...content.pop(), ...BREAKPOINT });
  }
}

function buildMessages({ messages, cache, picture }: Prompt): Anthropic.MessageParam[] {
  if (typeof messages === 'string') {
    if (!picture) return [{ role: 'user', content: messages }];
    const source = { type: 'base64', media_type: picture.type, data: picture.data } as const;
    return [
      {
        role: 'user',
        content: [
          { type: 'image', source },
          { type: 'text', text: messages },
        ],
      },
    ];
  }
  const wire = toWire(messages);
  if (cache) markBreakpoints(wire);
  return wire as Anthropic.MessageParam[];
}

function buildTools({ tools = [], search }: Prompt): Anthropic.ToolUnion[] {
  const own = tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    input_schema: inputSchema as Anthropic.Tool.InputSchema,
  }));
  if (!search) return own;
  return [...own, { type: 'web_search_20250305', name: 'web_search', max_uses: 1, allowed_domains: search.domains }];
}

export function buildRequest(prompt: Prompt): Anthropic.MessageStreamParams {
  const { model, maxTokens, system, cache, noTools, showThinking, effort } = prompt;
  const tools = buildTools(prompt);
  return {
    model: model.id,
    max_tokens: maxTokens,
    ...(system && { system: [{ type: 'text', text: system, ...(cache && BREAKPOINT) }] }),
    messages: buildMessages(prompt),
    ...(tools.length > 0 && { tools, ...(noTools && { tool_choice: { type: 'none' } }) }),
    ...(showThinking && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort } }),
  };
}
