// How servers differ in their Chat Completions.
import type { ErrorReply, ScriptedModelOptions } from './types.js';

export interface ChatServer {
  /** Where thinking is shown: in a field of that name, or as Gemini's signature on the first call. */
  thinking?: 'reasoning' | 'reasoning_content' | 'reasoning_details' | 'signature';
  /** The error for a prompt that is too long. Without one, old messages are dropped silently. */
  overflow?(tokens: number, window: number): ErrorReply;
  /** The error for a picture, from a model that cannot see. */
  textOnly: ErrorReply;
  /** The longest reply must fit the window too. */
  reservesReply?: true;
  readsOnlyMaxTokens?: true;
  ignoresToolChoice?: true;
  hasNoCache?: true;
  needsNoKey?: true;
  /** Keywords of a tool's schema that it cannot take. */
  failsOn?: string[];
}

const maximumLength = (tokens: number, window: number): ErrorReply => ({
  status: 400,
  errorCode: 'context_length_exceeded',
  message: `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
});

export const CHAT_SERVERS: Record<NonNullable<ScriptedModelOptions['chatServer']>, ChatServer> = {
  openai: {
    overflow: maximumLength,
    textOnly: { status: 400, message: 'Invalid content type. image_url is only supported by certain models.' },
  },
  ollama: {
    textOnly: { status: 500, message: 'this model is missing data required for image input' },
    thinking: 'reasoning',
    readsOnlyMaxTokens: true,
    ignoresToolChoice: true,
    hasNoCache: true,
    needsNoKey: true,
  },
  'llama.cpp': {
    textOnly: { status: 500, message: 'image input is not supported - hint: you may need to provide the mmproj' },
    thinking: 'reasoning_content',
    needsNoKey: true,
    failsOn: ['maxLength', 'pattern'],
    overflow: (tokens, window) => ({
      status: 400,
      type: 'exceed_context_size_error',
      message: `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`,
    }),
  },
  vllm: {
    textOnly: { status: 400, message: 'The model is not a multimodal model' },
    thinking: 'reasoning',
    overflow: maximumLength,
    reservesReply: true,
    hasNoCache: true,
    needsNoKey: true,
  },
  openrouter: {
    textOnly: { status: 404, message: 'No endpoints found that support image input' },
    thinking: 'reasoning_details',
    overflow: maximumLength,
  },
  gemini: {
    textOnly: { status: 400, message: 'Image input modality is not enabled for this model' },
    thinking: 'signature',
    failsOn: ['const', 'exclusiveMinimum', 'propertyNames', 'prefixItems'],
    overflow: (tokens, window) => ({
      status: 400,
      message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
    }),
  },
};
