import { z } from 'zod';
import type { ChatServer } from './chat-servers.js';
import { HttpError, Rejection } from './errors.js';
import { isGpt, isHostedClaude, type Model } from './models.js';
import {
  callBlock,
  effort,
  functionName,
  nodesOf,
  parameters,
  resultBlock,
  says,
  textBlock,
  toolChoice,
  toTool,
  unseal,
} from './openai.js';
import { imageBlock } from './pictures.js';
import { type Block, checkShape, type MessageRequest } from './request.js';

const call = z.strictObject({
  id: z.string().min(1).max(40),
  type: z.literal('function'),
  function: z.strictObject({ name: z.string().min(1), arguments: z.string() }),
  extra_content: z.strictObject({ google: z.strictObject({ thought_signature: z.string() }) }).optional(),
});

const assistant = z.strictObject({
  role: z.literal('assistant'),
  content: z.string().nullish(),
  tool_calls: z.array(call).min(1).optional(),
  reasoning: z.string().optional(),
  reasoning_content: z.string().optional(),
  reasoning_details: z.array(z.looseObject({ text: z.string().default(''), signature: z.string() })).optional(),
});

const markedText = z.tuple([
  z.strictObject({
    type: z.literal('text'),
    text: z.string().min(1),
    cache_control: z.strictObject({ type: z.literal('ephemeral') }),
  }),
]);

const userPart = z.discriminatedUnion('type', [
  markedText.def.items[0].partial({ cache_control: true }),
  z.strictObject({
    type: z.literal('image_url'),
    image_url: z.strictObject({ url: z.string(), detail: z.enum(['high', 'auto']).optional() }),
  }),
]);

const message = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('system'), content: z.string().min(1).or(markedText) }),
  z.strictObject({ role: z.literal('user'), content: z.string().min(1).or(z.array(userPart).min(1)) }),
  z.strictObject({ role: z.literal('tool'), tool_call_id: z.string(), content: z.string().or(markedText) }),
  assistant,
]);

const tool = z.strictObject({ name: functionName, description: z.string().optional(), parameters });

const schema = z.strictObject({
  model: z.string(),
  messages: z.array(message).min(1),
  tools: z
    .array(z.strictObject({ type: z.literal('function'), function: tool }))
    .min(1)
    .optional(),
  tool_choice: toolChoice,
  max_tokens: z.int().min(1).optional(),
  max_completion_tokens: z.int().min(1).optional(),
  reasoning_effort: effort.optional(),
  cache_control: markedText.def.items[0].shape.cache_control.optional(),
  stream: z.boolean().optional(),
  stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
});

type Request = z.infer<typeof schema>;

/** Chat has one text a message, so an instruction that was joined to the text before it is taken apart again. */
const INSTRUCTION = /\n\n(?=(?:STOP|CHECKPOINT):)/;

function thoughtIn(sent: z.infer<typeof assistant>, path: string, { thinking: place }: ChatServer): Block[] {
  const { reasoning, reasoning_content, reasoning_details: details = [], tool_calls: [first] = [] } = sent;
  if (place !== 'reasoning_content' && reasoning_content) throw new Rejection(`${path}: unknown reasoning_content`);
  if (place !== 'reasoning' && place !== 'reasoning_details' && reasoning)
    throw new Rejection(`${path}: unknown reasoning`);
  const signature = first?.extra_content?.google.thought_signature;
  // Calls that another model made have no signature to lose.
  const isOwnCall = first?.id.startsWith('call_');
  if (isOwnCall && place === 'signature' && !signature) {
    throw new Rejection(`${path}: Function call is missing a thought_signature`);
  }
  if (isOwnCall && place === 'reasoning_details' && details.length === 0) {
    throw new Rejection(`${path}: reasoning_details must be sent back`);
  }
  if (signature) return [unseal(signature, path)];
  return details.map(({ text, signature }) => ({ type: 'thinking', thinking: text, signature }));
}

function toMessage(sent: Request['messages'][number], path: string, server: ChatServer) {
  if (sent.role !== 'assistant') {
    const parts = typeof sent.content === 'string' ? [textBlock(sent.content)] : sent.content;
    const blocks = parts.flatMap((part): Block[] => {
      if (part.type === 'image_url') return [imageBlock(part.image_url.url)];
      const { text } = part;
      const own =
        sent.role === 'tool' ? [resultBlock(sent.tool_call_id, text)] : text.split(INSTRUCTION).map(textBlock);
      if ('cache_control' in part) Object.assign(own.at(-1) ?? {}, { cache_control: part.cache_control });
      return own;
    });
    return says(sent.role === 'tool' ? 'user' : sent.role, ...blocks);
  }
  const calls = (sent.tool_calls ?? []).map(({ id, function: given }) => callBlock(id, given.name, given.arguments));
  if (calls.some((block) => typeof Object(block).input !== 'object')) {
    throw new Rejection(`${path}: the arguments of a call must be a JSON object`);
  }
  const text = sent.content ? [textBlock(sent.content)] : [];
  return says('assistant', ...thoughtIn(sent, path, server), ...text, ...calls);
}

function limitOf({ max_tokens: old, max_completion_tokens: current }: Request, model: Model, server: ChatServer) {
  if (server.readsOnlyMaxTokens) return old;
  if (old && current) throw new Rejection('max_tokens and max_completion_tokens cannot both be set');
  if (!old || !isGpt(model)) return old ?? current;
  const message = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'.";
  throw new HttpError({ status: 400, errorCode: 'unsupported_parameter', message });
}

export function readChatRequest(sent: unknown, server: ChatServer, find: (id: string) => Model): MessageRequest {
  const request = checkShape(schema, sent);
  const model = find(request.model);
  const tools = (request.tools ?? []).map((each) => each.function);
  const schemas = tools.flatMap((each) => nodesOf(each.parameters)).filter((node) => typeof node.type === 'string');
  const failing = server.failsOn?.find((keyword) => schemas.some((node) => keyword in node));
  if (failing) throw new Rejection(`tools: a schema with ${failing} cannot be parsed`);
  if (request.tool_choice === 'none' && !request.tools) throw new Rejection("tool_choice is only allowed with 'tools'");
  const isMarked = request.cache_control || nodesOf(request.messages).some((node) => node.cache_control);
  if (isMarked && !isHostedClaude(model)) throw new Rejection(`cache_control: not supported on ${model.id}`);
  const automatic = isHostedClaude(model) ? request.cache_control : ({ type: 'ephemeral' } as const);
  const messages = request.messages.map((each, index) => toMessage(each, `messages.${index}`, server));
  const system = messages[0]?.role === 'system' ? messages.shift()?.content : [];
  if (messages.some(({ role }) => role === 'system')) throw new Rejection('messages: the system message must be first');
  const mayCall = tools.length > 0 && (request.tool_choice === 'auto' || server.ignoresToolChoice);
  return {
    model: model.id,
    messages,
    system: system as MessageRequest['system'],
    tools: tools.map(toTool),
    tool_choice: { type: mayCall ? 'auto' : 'none' },
    thinking: { type: 'adaptive', display: server.thinking ? 'summarized' : 'omitted' },
    output_config: { effort: request.reasoning_effort },
    cache_control: server.hasNoCache ? null : automatic,
    max_tokens: limitOf(request, model, server) ?? model.maxOutput,
    stream: request.stream,
  };
}
