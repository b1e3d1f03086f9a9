import type Anthropic from '@anthropic-ai/sdk';

/** An array is used in order, one entry a request. */
export type Script = Reply[] | ((turn: Turn) => Reply | Promise<Reply>);

/** A string is a final answer. */
export type Reply = string | MessageReply | ErrorReply;

export interface MessageReply {
  text?: string;
  /** Always billed, but shown only when the request's thinking display is `summarized`. */
  thinking?: string;
  /** On OpenAI's protocols, `args` that is a string is sent as it is, so it can be JSON that does not parse. */
  calls?: { tool: string; args: unknown }[];
  /** Raw blocks, such as `server_tool_use`. They follow the thinking and precede the text. */
  content?: object[];
  /** Web searches to bill. By default, those in `content`. */
  searches?: number;
  stopReason?: string;
  refusalCategory?: string;
  /** The reply's length, whatever its text. `max` bills all of `max_tokens`. */
  outputTokens?: number | 'max';
  /** A pause before each streamed event. */
  chunkDelayMs?: number;
  /** Midway through the content: destroy the socket, go silent, end cleanly, or send an error event. */
  fault?: 'drop' | 'stall' | 'end' | StreamError;
  /** The reply is written and billed, and a gateway answers with this in its place. By default, its body is a page. */
  gatewayError?: Pick<ErrorReply, 'status' | 'headers' | 'body'>;
  /** Replaces the option of that name. */
  usage?: ReportedUsage;
  /** False answers a request for a stream with one JSON body, as some gateways do. */
  stream?: false;
  /** In a batch: the request expires, and is not billed. */
  expires?: true;
}

/** An error event. Only what was streamed before it is billed. */
export interface StreamError extends Pick<ErrorReply, 'message' | 'errorCode' | 'body'> {
  type: string;
  /** As the stream's only event, straight after `message_start`, or midway through the content, the default. */
  at?: 'first' | 'start' | 'midway';
}

/**
 * How a gateway garbles the usage that it reports: it leaves it out of both events or of one, zeroes it, or replaces
 * these fields. The bill stays true.
 */
export type ReportedUsage = 'none' | 'no_start' | 'no_end' | 'zero' | Record<string, unknown>;

/** An HTTP error of the provider's own, which is not billed. */
export interface ErrorReply {
  status: number;
  type?: string;
  message?: string;
  errorCode?: string;
  headers?: Record<string, string>;
  /** Sent in place of Anthropic's error body: JSON, or a string as it is. */
  body?: unknown;
}

export interface Turn {
  /** How many requests went to the script before this one. */
  index: number;
  /** Whose protocol the request came in. */
  provider: 'anthropic' | 'openai' | 'openai-compatible';
  /** The body as it was sent, which on another provider has that provider's shape. */
  request: Anthropic.MessageCreateParams;
  /** The names of the tools that the request shows. */
  tools: string[];
  kind: 'step' | 'compaction' | 'wrap_up' | 'review' | 'format' | 'survey' | 'helper';
  /** The id of the batch that the request is in. */
  batch?: string;
  /** Assistant turns in this conversation. */
  depth: number;
  /** The text of the first user turn. */
  opening: string;
  /** The text of the last user turn, without its tool results. */
  userText: string;
  /** The pictures in the last user turn. */
  pictures: SentPicture[];
  /** Tool results in the last user turn. */
  results: ToolResult[];
  /** Tool results in the whole conversation. */
  allResults: ToolResult[];
  /** Aborts when the client goes away. */
  signal: AbortSignal;
}

export interface SentPicture {
  /** As in `image/png`. */
  type: string;
  bytes: Uint8Array;
  width: number;
  height: number;
}

export interface ToolResult {
  tool: string;
  args: unknown;
  text: string;
  isError: boolean;
  /** `S3`, if the text starts with `[S3]`. */
  source: string | undefined;
}

export interface ScriptedModelOptions {
  apiKey?: string;
  /** By default, a free one. */
  port?: number;
  /** Replaces the window of every model. */
  contextWindow?: number;
  /** 4 by default; 1 is the worst case. */
  bytesPerToken?: number;
  /** False leaves `requests` empty, so that a long benchmark does not fill memory. */
  keepRequests?: boolean;
  /**
   * Whether reviews go to the script. By default an array's verdicts, such as `1: supported`, answer them, and so does a
   * function if its own code names `'review'` or the run has `review: true` or `deep`. The server supports the rest.
   */
  scriptReviews?: boolean;
  /** Whose version of Chat Completions to speak. By default, OpenAI's. */
  chatServer?: 'openai' | 'ollama' | 'llama.cpp' | 'vllm' | 'openrouter' | 'gemini';
  /** Other models, by id, in dollars per million tokens. On Chat Completions, `claude` in an id caches as Claude does. */
  models?: Record<string, { input: number; output: number; cacheRead?: number; vision?: boolean }>;
  /** Other ids for a model, as Bedrock, Vertex and gateways have. A regional one costs 10% more. */
  aliases?: Record<string, { model: string; regional?: boolean }>;
  /** Called for each creation of a batch, counted from 0. An error refuses it. With `drop` or `stall` it is made, and the answer is lost. */
  onBatch?(index: number): BatchFault | Promise<BatchFault>;
  /** By default, usage is reported truly. */
  usage?: ReportedUsage;
}

type BatchFault = ErrorReply | 'drop' | 'stall' | undefined;

export interface ScriptedBatch {
  id: string;
  /** The number of its requests. */
  size: number;
  status: 'in_progress' | 'canceling' | 'ended';
}

export interface Bill {
  usd: number;
  /** The sum of the four kinds below. */
  tokens: number;
  /** Uncached input only. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  searches: number;
  /** Without the reviews that the server answered itself, which all else includes. */
  requests: number;
}

export interface ScriptedModel {
  readonly url: string;
  readonly apiKey: string;
  readonly env: {
    ANTHROPIC_BASE_URL: string;
    ANTHROPIC_API_KEY: string;
    OPENAI_BASE_URL: string;
    OPENAI_API_KEY: string;
  };
  /** The bodies that passed validation and went to the script. */
  readonly requests: Anthropic.MessageCreateParams[];
  /** The reviews that the server answered itself. */
  readonly reviews: Anthropic.MessageCreateParams[];
  /** Oldest first. Their requests go to the script one at a time, and cost half. */
  readonly batches: ScriptedBatch[];
  /** Why each request was refused as malformed, and each time that the script ran out or threw. */
  readonly rejections: string[];
  readonly bill: Bill;
  /** Time spent in the server itself, without the script and its delays. */
  readonly busyMs: number;
  close(): Promise<void>;
}
