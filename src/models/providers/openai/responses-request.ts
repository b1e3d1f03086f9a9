import type OpenAI from 'openai';
import type { Block, Message } from '../../../workflows/rules/conversation/messages.js';
import { fingerprint } from '../../../workflows/rules/fingerprint.js';
import type { Prompt } from '../../provider.js';
import { messagesOf } from './protocol.js';
import { schemaForOpenAI } from './schemas.js';

export const RESPONSES_REFUSALS = {
  summary: /verified to generate reasoning summaries|reasoning\.summary/i,
  encryptedReasoning: /Encrypted content is not supported/i,
};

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

export function responsesRequest(prompt: Prompt, refused: string[]): OpenAI.Responses.ResponseCreateParamsStreaming {
  const { model, maxTokens, system, tools = [], noTools, effort, cache } = prompt;
  const input = messagesOf(prompt).flatMap(({ role, content }) => content.flatMap((block) => toItems(block, role)));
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
