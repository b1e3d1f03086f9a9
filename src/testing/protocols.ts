// What differs between the three protocols. The script, the model and the bill are the same behind each.

import { readChatRequest } from './chat-request.js';
import { CHAT_SERVERS } from './chat-servers.js';
import { chatWire } from './chat-wire.js';
import { asHttpError, HttpError } from './errors.js';
import { findModel, listModels, type Model } from './models.js';
import { errorBody } from './openai.js';
import { textOf } from './prefix.js';
import { countTokens, type Prompt } from './prompt.js';
import { checkShape, type MessageRequest, messageSchema } from './request.js';
import { readResponsesRequest } from './responses-request.js';
import { responsesWire } from './responses-wire.js';
import type { ErrorReply, MessageReply, ScriptedModelOptions, Turn } from './types.js';
import { type Answer, errorWire, plainWire, streamWire, type Wire } from './wire.js';

export interface Protocol {
  provider: Turn['provider'];
  models: Model[];
  needsNoKey?: boolean;
  /** Checks a body, and gives it in the Messages API's form. */
  read(sent: unknown): MessageRequest;
  /** The prompt as the model will read it. Throws if it is too long. */
  fit(prompt: Prompt, request: MessageRequest): Prompt;
  reply(answer: Answer, reply: MessageReply, asked: { id: string; sent: unknown; streams: boolean }): Wire;
  error(error: ErrorReply, id: string): Wire;
}

function refuseOver(prompt: Prompt, tokens: number, error: (tokens: number, window: number) => ErrorReply): Prompt {
  if (tokens > prompt.model.contextWindow) throw new HttpError(error(tokens, prompt.model.contextWindow));
  return prompt;
}

/** As Ollama does: the oldest turns go, and then the reply pushes more out of the window. */
function dropOldest(prompt: Prompt, bytesPerToken: number): Prompt {
  let { tokens, conversation, model } = prompt;
  while (tokens > model.contextWindow && conversation.length > 1) {
    for (const { block } of conversation[0]?.blocks ?? []) tokens -= countTokens(textOf(block), bytesPerToken);
    conversation = conversation.slice(1);
  }
  tokens = Math.min(tokens, model.contextWindow);
  return { ...prompt, tokens, conversation, model: { ...model, contextWindow: Infinity } };
}

export function makeProtocols(
  options: ScriptedModelOptions,
  bytesPerToken: number,
): Record<Turn['provider'], Protocol> {
  const { chatServer = 'openai' } = options;
  const server = CHAT_SERVERS[chatServer];
  if (!server) throw new RangeError(`chatServer must be one of ${Object.keys(CHAT_SERVERS).join(', ')}`);
  const models = listModels(options, 'openai');
  const find = (id: string) => findModel(models, id);
  const openaiError = (error: ErrorReply, id: string, wrap = (body: object): unknown => body) =>
    errorWire({ body: wrap(errorBody(error)), ...error, headers: { 'x-request-id': id, ...error.headers } }, id);
  const chatError = (error: ErrorReply, id: string) =>
    // OpenRouter does not pass on the id of a provider's request.
    openaiError(error, chatServer === 'openrouter' ? 'gen-1' : id, (body) => (chatServer === 'gemini' ? [body] : body));
  /** Without a stream, an error event is an HTTP error. */
  const unstreamed = ({ fault }: MessageReply, streams: boolean) =>
    !streams && typeof fault === 'object' && asHttpError(fault);

  return {
    anthropic: {
      provider: 'anthropic',
      models: listModels(options, 'anthropic'),
      read: (sent) => checkShape(messageSchema, sent),
      fit: (prompt) =>
        refuseOver(prompt, prompt.tokens, (tokens, window) => ({
          status: 400,
          message: `prompt is too long: ${tokens} tokens > ${window} maximum`,
        })),
      reply: (answer, reply, { id, streams }) => (streams ? streamWire(answer, reply) : plainWire(answer, reply, id)),
      error: errorWire,
    },
    openai: {
      provider: 'openai',
      models,
      read: (sent) => readResponsesRequest(sent, (id) => find(id).maxOutput),
      fit: (prompt) =>
        refuseOver(prompt, prompt.tokens, () => ({
          status: 400,
          errorCode: 'context_length_exceeded',
          message: 'Your input exceeds the context window of this model.',
        })),
      reply(answer, reply, { id, streams }) {
        const error = unstreamed(reply, streams);
        return error ? openaiError(error, id) : responsesWire(answer, reply, streams);
      },
      error: (error, id) => openaiError(error, id),
    },
    'openai-compatible': {
      provider: 'openai-compatible',
      models,
      needsNoKey: server.needsNoKey,
      read: (sent) => readChatRequest(sent, server, find),
      fit: (prompt, { max_tokens }) =>
        server.overflow
          ? refuseOver(prompt, prompt.tokens + (server.reservesReply ? max_tokens : 0), server.overflow)
          : dropOldest(prompt, bytesPerToken),
      reply(answer, reply, { id, sent, streams }) {
        const error = unstreamed(reply, streams);
        const usage = Object(sent).stream_options?.include_usage === true;
        return error ? chatError(error, id) : chatWire(answer, reply, server, { streams, usage });
      },
      error: chatError,
    },
  };
}
