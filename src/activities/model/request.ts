import type Anthropic from '@anthropic-ai/sdk';
import { squeeze } from '../../core/conversation/digest.js';
import type { Message } from '../../core/conversation/messages.js';
import type { ModelRequest } from '../../core/run/protocol.js';
import type { Setup } from '../../core/run/state.js';

const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;

type WireMessage = { role: Message['role']; content: object[] };

/** Drops our own fields, and joins turns of one role for servers that insist on alternation. */
function toWire(messages: Message[]): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const { role, content } of messages) {
    const blocks = content.map((block) => {
      const { meta: _meta, ...rest } = { meta: undefined, ...block };
      return rest;
    });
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
    Object.assign(content.at(-1) ?? {}, BREAKPOINT);
  }
}

export function buildRequest(
  setup: Setup,
  conversation: Message[],
  request: ModelRequest,
): Anthropic.MessageStreamParams {
  const { model, tools } = setup;
  const { kind, plan, noTools } = request;
  const maxBytes = Math.min(request.squeezeTo ?? Infinity, plan.squeezeTo ?? Infinity);
  const messages = toWire(Number.isFinite(maxBytes) ? squeeze(conversation, maxBytes) : conversation);
  // Nothing reads what a wrap-up would write to the cache.
  const caches = model.caches && kind !== 'wrap_up';
  if (caches) markBreakpoints(messages);
  const thinks = model.efforts.length > 0;
  // A wrap-up may have few tokens, and thinking must not use them up.
  const effort = thinks && kind === 'wrap_up' ? 'low' : setup.effort;
  return {
    model: model.id,
    max_tokens: plan.maxTokens,
    system: [{ type: 'text', text: setup.system, ...(caches && BREAKPOINT) }],
    messages: messages as Anthropic.MessageParam[],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: inputSchema as Anthropic.Tool.InputSchema,
      })),
      ...(noTools && { tool_choice: { type: 'none' } }),
    }),
    ...(thinks && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort } }),
  };
}
