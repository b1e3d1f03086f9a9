// The seam between a run and a model's API. A provider translates, and no type of its SDK leaves its folder.
// Slots, prices, estimates and the meaning of errors are the gateway's, and the same for every provider.

import type { Effort, Model } from '../schema/model.js';
import type { Usage } from '../workflows/rules/budget/ledger.js';
import type { Block, Message } from '../workflows/rules/conversation/messages.js';
import type { StopReason } from '../workflows/rules/run/protocol.js';
import type { ToolSpec } from '../workflows/rules/run/state.js';

export interface Image {
  type: 'image/png' | 'image/jpeg';
  /** In base64. */
  data: string;
}

export interface Prompt {
  model: Model;
  maxTokens: number;
  /** A string is one user message. */
  messages: Message[] | string;
  system?: string;
  tools?: Pick<ToolSpec, 'name' | 'description' | 'inputSchema'>[];
  /** The tools are shown, but none may be called. */
  noTools?: boolean;
  effort?: Effort;
  /** Ask for thinking that people can read. */
  showThinking?: boolean;
  /** A later request will start as this one does. */
  cache?: boolean;
  search?: HelperRequest['search'];
  /** Is shown before `messages`, which must then be a string. */
  picture?: Image;
}

export interface Completion {
  kind: 'reply';
  stopReason: StopReason;
  /** Plain JSON that the provider will take back as it is. */
  content: Block[];
  refusal?: string;
  search?: HelperReply['search'];
  /** The provider reports usage for this reply, but does not charge for it. */
  unbilled?: boolean;
}

/** An error that the API sent, as an HTTP status or as an event in a stream. */
export interface ApiError {
  kind: 'error';
  /** Absent in a stream. */
  status?: number;
  /** Parsed if it was JSON. */
  body: unknown;
  headers?: Headers;
}

/** A request that got neither a reply nor an error from the API. */
export interface Breakdown {
  /** `broken` may have been billed. `unauthenticated` is a client that could not make its request. */
  kind: 'unreachable' | 'unauthenticated' | 'broken';
  message: string;
}

/** Counts as the API gave them. The gateway checks them. */
export interface UsageReport extends Record<keyof Usage, unknown> {
  searches?: unknown;
  /** The request is served in one region, which costs more. */
  regional: boolean;
  /** The reply is over, so `output` is its whole length. */
  final: boolean;
}

export interface StreamOptions {
  signal: AbortSignal;
  /** How long the stream may be silent. */
  stallMs: number;
  /** Called when the reply begins, even if it has no counts, and whenever they change. */
  onUsage(report: UsageReport): void;
  /** Called when a block begins, and for each piece of it. `data` is output that is not prose, such as arguments. */
  onOutput(kind: 'text' | 'thinking' | 'data', delta: string): void;
}

export interface Provider {
  /** What must never reach history, a log or the model. */
  secrets(): string[];
  /** Sends a request that is billed at most once, and never rejects. */
  stream(prompt: Prompt, options: StreamOptions): Promise<Completion | ApiError | Breakdown>;
  /** Nothing if the provider, or the client that it was given, has none. */
  batches?(): BatchApi | undefined;
}

export interface BatchState {
  id: string;
  /** By the provider's clock, in milliseconds. */
  createdAt: number;
  /** The number of its requests. */
  size: number;
  hasEnded: boolean;
  isCancelled: boolean;
}

export interface BatchResult {
  id: string;
  outcome: Completion | ApiError | { kind: 'canceled' | 'expired' };
  /** Only a completion is billed. */
  usage?: UsageReport;
}

/** Requests that are answered within a day, for less. Nothing is retried, and `explain` reads what is thrown. */
export interface BatchApi {
  create(requests: { id: string; prompt: Prompt }[], signal: AbortSignal): Promise<BatchState>;
  /** All of the account's, newest first. */
  list(signal: AbortSignal): AsyncIterable<BatchState>;
  get(id: string, signal: AbortSignal): Promise<BatchState>;
  cancel(id: string, signal: AbortSignal): Promise<BatchState>;
  results(id: string, signal?: AbortSignal): AsyncIterable<BatchResult>;
  explain(error: unknown): ApiError | Breakdown;
}

/** What a server says of its models, which is free and tries the key as well. */
export interface LookUp {
  host: string;
  /** The HTTP status. Absent if the host cannot be reached. */
  status?: number;
  cause?: string;
  /** Present if the server was asked for all of its models. */
  ids?: string[];
}

export interface SearchResult {
  title: string;
  url: string;
  /** Words of the page, as the engine gave them. May be empty. */
  snippet: string;
}

/** One request to the cheap helper model, paid from the run's budget. */
export interface HelperRequest {
  prompt: string;
  maxTokens: number;
  /** Lets the model run one web search, in these domains if any are given. */
  search?: { domains?: string[] };
  picture?: Image;
}

export interface HelperReply {
  text: string;
  stopReason: StopReason;
  usage: Usage;
  /** Present if the model ran a search: what it found, or the provider's code for why it failed. */
  search?: { results: SearchResult[] } | { error: string };
}
