import type { Model } from '../schema/model.js';
import { squeeze } from '../workflows/rules/conversation/digest.js';
import type { Message } from '../workflows/rules/conversation/messages.js';
import type { ModelRequest } from '../workflows/rules/run/protocol.js';
import type { Setup } from '../workflows/rules/run/state.js';
import type { Prompt } from './provider.js';

/** The most that a picture of up to 1,568 pixels a side counts as: 3,136 at Anthropic, and 2,882 at OpenAI. */
export const PICTURE_TOKENS = 4_000;

const lowEffort = (model: Model) => model.efforts.find((effort) => effort === 'low');

/** One message, with no system prompt, tools or caching. */
export function standalonePrompt(model: Model, text: string, maxTokens: number): Prompt {
  return { model, maxTokens, messages: text.toWellFormed(), effort: lowEffort(model) };
}

export function conversationPrompt(setup: Setup, messages: Message[], request: ModelRequest): Prompt {
  const { model, system, tools } = setup;
  const { kind, plan, noTools } = request;
  const maxBytes = Math.min(request.squeezeTo ?? Infinity, plan.squeezeTo ?? Infinity);
  const isWrapUp = kind === 'wrap_up';
  return {
    model,
    maxTokens: plan.maxTokens,
    system,
    messages: Number.isFinite(maxBytes) ? squeeze(messages, maxBytes) : messages,
    tools,
    noTools,
    // A wrap-up may have few tokens, and thinking must not use them up.
    effort: isWrapUp ? (lowEffort(model) ?? (setup.effort && 'low')) : setup.effort,
    showThinking: model.efforts.length > 0,
    // Nothing reads what a wrap-up would write to the cache.
    cache: (model.caches || model.provider !== undefined) && !isWrapUp,
  };
}
