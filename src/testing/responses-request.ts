import { z } from 'zod';
import { Rejection } from './errors.js';
import {
  callBlock,
  effort,
  functionName,
  parameters,
  resultBlock,
  says,
  textBlock,
  toolChoice,
  toTool,
  unseal,
} from './openai.js';
import { imageBlock } from './pictures.js';
import { checkShape, type MessageRequest } from './request.js';

const ours = { id: z.string().optional(), status: z.enum(['completed', 'incomplete']).optional() };
const callId = z.string().min(1).max(64);
const part = z.discriminatedUnion('type', [
  z.looseObject({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
  z.strictObject({
    type: z.literal('input_image'),
    image_url: z.string(),
    detail: z.enum(['high', 'auto']).optional(),
  }),
]);

const item = z.discriminatedUnion('type', [
  z.strictObject({
    ...ours,
    type: z.literal('message').optional(),
    role: z.enum(['user', 'assistant']),
    content: z.union([z.string(), z.array(part)]),
    phase: z.enum(['commentary', 'final_answer']).optional(),
  }),
  z.strictObject({
    type: z.literal('reasoning'),
    id: z.string(),
    summary: z.array(z.strictObject({ type: z.literal('summary_text'), text: z.string() })),
    encrypted_content: z.string('Items are not persisted when `store` is set to false'),
  }),
  z.strictObject({
    ...ours,
    type: z.literal('function_call'),
    call_id: callId,
    name: z.string().min(1),
    arguments: z.string(),
  }),
  z.strictObject({ type: z.literal('function_call_output'), call_id: callId, output: z.string() }),
]);

const schema = z.strictObject({
  model: z.string(),
  input: z.preprocess(
    (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
    z.array(item).min(1),
  ),
  instructions: z.string().optional(),
  tools: z
    .array(
      z.strictObject({
        type: z.literal('function'),
        name: functionName,
        description: z.string().optional(),
        parameters,
        strict: z.literal(false, 'must be false, or optional arguments can become required'),
      }),
    )
    .default([]),
  tool_choice: toolChoice,
  max_output_tokens: z.int().min(16).optional(),
  reasoning: z
    .strictObject({ effort, summary: z.enum(['auto', 'concise', 'detailed']) })
    .partial()
    .optional(),
  include: z.array(z.literal('reasoning.encrypted_content')).optional(),
  store: z.literal(false, 'must be false: this server stores nothing'),
  stream: z.boolean().optional(),
  service_tier: z.enum(['auto', 'default']).optional(),
  prompt_cache_key: z.string().max(64).optional(),
});

type Item = z.infer<typeof item>;

/** The ids of one reply's items differ only in their kind and their position. */
const replyOf = (item: Item | undefined) => item && 'id' in item && item.id?.split('_')[1];

function checkOrder(item: Item, index: number, items: Item[]): void {
  const reject = (why: string) =>
    new Rejection(`input.${index}: Item of type '${item.type}' was provided without ${why}.`);
  const reply = replyOf(item);
  if (!reply) return;
  if (item.type === 'reasoning') {
    if (replyOf(items[index + 1]) !== reply) throw reject('its required following item');
  } else if (replyOf(items[index - 1]) !== reply) throw reject("its required 'reasoning' item");
  if (item.type === 'message' && !item.phase) throw reject('its phase');
}

function toMessage(item: Item, index: number) {
  switch (item.type) {
    case 'reasoning':
      return says('assistant', unseal(item.encrypted_content, `input.${index}`));
    case 'function_call':
      return says('assistant', callBlock(item.call_id, item.name, item.arguments));
    case 'function_call_output':
      return says('user', resultBlock(item.call_id, item.output));
    default: {
      const { role, content } = item;
      if (typeof content === 'string') return says(role, textBlock(content));
      const type = role === 'user' ? 'input_text' : 'output_text';
      const blocks = content.map((part) => {
        if (part.type === 'input_image') return imageBlock(part.image_url);
        if (part.type !== type) throw new Rejection(`input.${index}: content must be ${type}`);
        return textBlock(part.text);
      });
      return says(role, ...blocks);
    }
  }
}

export function readResponsesRequest(sent: unknown, maxOutput: (model: string) => number): MessageRequest {
  const { model, input, instructions, tools, tool_choice, reasoning, ...rest } = checkShape(schema, sent);
  input.forEach(checkOrder);
  return {
    model,
    messages: input.map(toMessage),
    system: instructions ? [textBlock(instructions)] : [],
    tools: tools.map(toTool),
    tool_choice: { type: tool_choice },
    thinking: { type: 'adaptive', display: reasoning?.summary ? 'summarized' : 'omitted' },
    output_config: { effort: reasoning?.effort },
    cache_control: { type: 'ephemeral' },
    max_tokens: rest.max_output_tokens ?? maxOutput(model),
    stream: rest.stream,
  };
}
