import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { Rejection } from './errors.js';
import { EFFORTS } from './models.js';

const cacheMark = z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() });
const cacheable = { cache_control: cacheMark.nullish() };
const jsonObject = z.record(z.string(), z.unknown());
const toolName = z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/, "String should match pattern '^[a-zA-Z0-9_-]{1,128}$'");
const toolUseId = z.string().regex(/^[a-zA-Z0-9_-]+$/, "String should match pattern '^[a-zA-Z0-9_-]+$'");

const text = z.strictObject({
  type: z.literal('text'),
  text: z
    .string()
    .min(1, 'text content blocks must be non-empty')
    .regex(/\S/, 'text content blocks must contain non-whitespace text'),
  citations: z.array(jsonObject).nullish(),
  ...cacheable,
});

/** Blocks whose insides are passed over unchecked. */
const attachment = z.looseObject({ type: z.enum(['document', 'search_result']), ...cacheable });

const image = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
  ...cacheable,
});

/** A string is short for one text block. */
const blocksOf = <T extends z.ZodType>(block: T) =>
  z.preprocess((value) => (typeof value === 'string' ? asBlocks(value) : value), z.array(block));
const asBlocks = (value: string) => (value ? [{ type: 'text', text: value }] : []);

const block = z.discriminatedUnion('type', [
  text,
  image,
  attachment,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.strictObject({
    type: z.enum(['tool_use', 'server_tool_use']),
    id: toolUseId,
    name: z.string().min(1),
    input: jsonObject,
    caller: jsonObject.optional(),
    toolset_name: z.string().nullish(),
    ...cacheable,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: toolUseId,
    content: blocksOf(z.discriminatedUnion('type', [text, image, attachment])).default([]),
    is_error: z.boolean().optional(),
    status: z.enum(['running', 'completed', 'failed']).optional(),
    toolset_name: z.string().nullish(),
    ...cacheable,
  }),
  z.strictObject({
    type: z.enum(['web_search_tool_result', 'web_fetch_tool_result']),
    tool_use_id: toolUseId,
    content: z.unknown(),
    caller: jsonObject.optional(),
    ...cacheable,
  }),
]);

const noCombinator = z.never('input_schema does not support oneOf, allOf, or anyOf at the top level').optional();
const anyTool = { name: toolName, strict: z.boolean().optional(), defer_loading: z.boolean().optional(), ...cacheable };
const tool = z.discriminatedUnion('type', [
  z.strictObject({
    ...anyTool,
    type: z.literal('custom').nullish(),
    description: z.string().optional(),
    input_schema: z.looseObject({
      type: z.literal('object', "Input should be 'object'"),
      oneOf: noCombinator,
      anyOf: noCombinator,
      allOf: noCombinator,
    }),
    input_examples: z.array(jsonObject).optional(),
    eager_input_streaming: z.boolean().nullish(),
    allowed_callers: z.array(z.string()).optional(),
  }),
  z
    .looseObject({
      ...anyTool,
      type: z.enum([
        'web_search_20250305',
        'web_search_20260209',
        'web_search_20260318',
        'web_fetch_20250910',
        'web_fetch_20260209',
        'web_fetch_20260309',
        'web_fetch_20260318',
      ]),
    })
    .refine((web) => !(web.allowed_domains && web.blocked_domains), 'use allowed_domains or blocked_domains, not both'),
]);

const thinkingOn = {
  display: z.enum(['summarized', 'omitted']).nullish(),
  block_binding: z.strictObject({ prefix_mismatch_behavior: z.enum(['error', 'drop_block']) }).optional(),
};
const oneAtATime = { disable_parallel_tool_use: z.boolean().optional() };

export const promptSchema = z.strictObject({
  model: z.string(),
  messages: z
    .array(z.strictObject({ role: z.enum(['user', 'assistant', 'system']), content: blocksOf(block) }))
    .min(1, 'at least one message is required')
    .max(100_000, 'at most 100000 messages are allowed'),
  system: blocksOf(text).default([]),
  tools: z.array(tool).default([]),
  tool_choice: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('none') }),
      z.strictObject({ type: z.enum(['auto', 'any']), ...oneAtATime }),
      z.strictObject({ type: z.literal('tool'), name: z.string(), ...oneAtATime }),
    ])
    .default({ type: 'auto' }),
  thinking: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('adaptive'), ...thinkingOn }),
      z.strictObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024), ...thinkingOn }),
      z.strictObject({ type: z.enum(['disabled', 'between_tools']) }),
    ])
    .optional(),
  output_config: z.strictObject({ effort: z.enum(EFFORTS).nullish(), format: jsonObject.nullish() }).optional(),
  ...cacheable,
});

export const messageSchema = promptSchema.extend({
  max_tokens: z.int().min(1),
  stream: z.boolean().optional(),
  stop_sequences: z.array(z.string()).optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  inference_geo: z.string().nullish(),
});

export type PromptRequest = z.infer<typeof promptSchema>;
export type MessageRequest = z.infer<typeof messageSchema>;
export type Block = z.infer<typeof block>;
export type CacheMark = z.infer<typeof cacheMark>;
export type Role = PromptRequest['messages'][number]['role'];

export function parseBody(bytes: Buffer): unknown {
  const invalid = (why: string) => new Rejection(`The request body is not valid JSON: ${why}`);
  if (!isUtf8(bytes)) throw invalid('it is not UTF-8');
  const json = bytes.toString();
  const refuseLoneSurrogate = (key: string, value: unknown) => {
    if (key.isWellFormed() && (typeof value !== 'string' || value.isWellFormed())) return value;
    throw new SyntaxError('lone surrogate in string');
  };
  try {
    // A reviver is slow, and valid UTF-8 can hold a lone surrogate only as an escape.
    return JSON.parse(json, /\\u[dD][89a-fA-F]/.test(json) ? refuseLoneSurrogate : undefined);
  } catch (error) {
    throw invalid((error as SyntaxError).message);
  }
}

export function checkShape<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const [first] = parsed.error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `${[...issue.path, issue.keys[0]].join('.')}: Extra inputs are not permitted`
      : `${issue.path.join('.') || 'body'}: ${issue.message}`,
  );
  throw new Rejection(String(first));
}
