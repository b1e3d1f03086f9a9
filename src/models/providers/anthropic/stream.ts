import type Anthropic from '@anthropic-ai/sdk';
import type { APIError, Middleware } from '@anthropic-ai/sdk';
import { causesOf, messageOf, wasNeverSent } from '../../../platform/causes.js';
import { allowingSilence } from '../../../platform/network/fetch.js';
import type { StopReason } from '../../../workflows/rules/run/protocol.js';
import { parseBody } from '../../api-error.js';
import type { ApiError, Breakdown, Completion, Prompt, StreamOptions, UsageReport } from '../../provider.js';
import { sendable } from '../../reply.js';
import { buildRequest } from './request.js';

const STOP_REASONS = new Map<unknown, StopReason>(
  Object.entries({
    end_turn: 'end_turn',
    stop_sequence: 'stop_sequence',
    tool_use: 'tool_use',
    pause_turn: 'pause_turn',
    max_tokens: 'max_tokens',
    model_context_window_exceeded: 'model_context_window_exceeded',
    refusal: 'refusal',
    schema_enforcement_failed: 'unknown',
  } satisfies Record<Anthropic.StopReason, StopReason>),
);

/** Anthropic does not bill a refusal in these categories if it comes before any output. No field says so. */
const FREE_REFUSALS: unknown[] = ['cyber', 'cryptanalysis', 'general_harms', null];

/** The text of a search result is encrypted. Only what the model cites comes back readable. */
function readSearch({ content }: Anthropic.Message): Completion['search'] {
  const outcome = content.find((block) => block.type === 'web_search_tool_result')?.content;
  if (!outcome) return undefined;
  if (!Array.isArray(outcome)) return { error: outcome.error_code };
  const citations = content
    .flatMap((block) => (block.type === 'text' && block.citations) || [])
    .filter((citation) => citation.type === 'web_search_result_location');
  const results = outcome.map(({ title, url }) => {
    const cited = citations.filter((citation) => citation.url === url).map((citation) => citation.cited_text);
    return { title, url, snippet: [...new Set(cited)].join(' […] ') };
  });
  return { results };
}

export function readReply(message: Anthropic.Message): Completion {
  const stopReason = STOP_REASONS.get(message.stop_reason) ?? 'unknown';
  if (stopReason !== 'refusal') {
    return { kind: 'reply', stopReason, content: sendable(message.content), search: readSearch(message) };
  }
  const category = message.stop_details?.category;
  const unbilled = message.content.length === 0 && !message.usage?.output_tokens && FREE_REFUSALS.includes(category);
  return { kind: 'reply', stopReason, content: [], refusal: category ?? undefined, unbilled };
}

export function readUsage({ usage }: Partial<Anthropic.Message>, final: boolean, regional = false): UsageReport {
  return {
    input: usage?.input_tokens,
    cacheWrite: usage?.cache_creation_input_tokens,
    cacheRead: usage?.cache_read_input_tokens,
    output: usage?.output_tokens,
    searches: usage?.server_tool_use?.web_search_requests,
    regional: regional || usage?.inference_geo === 'us',
    final,
  };
}

/** Bedrock's and Vertex's clients report a failed sign-in as a connection error, which only its words tell apart. */
const NO_CLOUD_LOGIN = /^Failed to (resolve AWS|acquire Google OAuth) credentials/;

/** The part of an Anthropic client that is used. The Bedrock and Vertex clients have it too, but for batches. */
export interface AnthropicClient {
  messages: Pick<Anthropic['messages'], 'stream'> & Partial<Pick<Anthropic['messages'], 'batches'>>;
  apiKey?: unknown;
  authToken?: unknown;
  /** Vertex's client has one. */
  region?: unknown;
}

/** Vertex's model ids do not say where they are served. Behind a gateway nothing does, so the dearer is assumed. */
function isRegionalVertex({ region }: AnthropicClient, modelId: string): boolean {
  return typeof region === 'string' ? region !== 'global' : /@\d{8}|^vertex/i.test(modelId);
}

/** One request, and what has been seen of its answer. The SDK forgets most of that when it fails. */
class Exchange {
  private response?: Response;
  /** The body of a response that is not an event stream. */
  private plainBody?: Promise<string>;
  private connectError?: unknown;
  private message?: Anthropic.Message;

  constructor(
    private readonly options: StreamOptions,
    private readonly regional: boolean,
  ) {}

  readonly watch: Middleware = async (request, next, context) => {
    const response = await next(await allowingSilence(this.options.stallMs, request)).catch((error) => {
      // The SDK reports a failure to connect in time without its cause, just as it reports a reply that never came.
      if (wasNeverSent(error)) this.connectError = error;
      throw error;
    });
    // Without options, it is the client's own request for a token.
    if (!response.ok || !context.options) return response;
    this.response = response;
    if (!response.headers.get('content-type')?.includes('event-stream')) {
      const copy = response.clone();
      this.plainBody = copy.text().catch(() => '');
    }
    return response;
  };

  readonly onEvent = (event: Anthropic.MessageStreamEvent, message: Anthropic.Message): void => {
    const { onOutput } = this.options;
    this.message = message;
    if (event.type === 'message_start') {
      // Gateways leave these out, and the SDK goes on to write to them.
      message.usage ??= {} as Anthropic.Usage;
      message.content ??= [];
      this.reportUsage(message, false);
    } else if (event.type === 'message_delta') {
      this.reportUsage(message, Boolean(event.delta.stop_reason));
    } else if (event.type === 'content_block_start') {
      this.reportBlock(event.content_block);
    } else if (event.type === 'content_block_delta') {
      const { delta } = event;
      if (delta.type === 'text_delta') onOutput('text', delta.text);
      if (delta.type === 'thinking_delta') onOutput('thinking', delta.thinking);
      if (delta.type === 'input_json_delta') onOutput('data', delta.partial_json);
    }
  };

  async recover(error: unknown): Promise<Completion | ApiError | Breakdown> {
    // The reply is whole once it has a stop reason. The SDK fails just then if the event has no usage.
    if (this.message?.stop_reason) return readReply(this.message);
    const { status, headers, error: body } = Object(error) as Partial<APIError>;
    if (status !== undefined || body !== undefined) {
      // Of a body that is not JSON, only the error's message is left.
      return { kind: 'error', status, headers, body: body ?? messageOf(error).replace(/^\d+ /, '') };
    }
    const plain = this.message ? undefined : await this.plainBody;
    if (plain) return this.readPlain(parseBody(plain));

    const cause = this.connectError ?? error;
    const message = messageOf(cause);
    if (!this.response && wasNeverSent(cause)) return { kind: 'unreachable', message };
    if (NO_CLOUD_LOGIN.test(message)) return { kind: 'unauthenticated', message };
    const wasUnderWay = causesOf(error).some(({ name }) => /^API(Connection|UserAbort)/.test(name ?? ''));
    // Otherwise the client failed before it sent anything: it has no key, or one that cannot go in a header.
    return { kind: this.response || wasUnderWay ? 'broken' : 'unauthenticated', message };
  }

  /** A 200 that is no stream: a gateway's whole reply or its error, or another kind of server. */
  private readPlain(body: unknown): Completion | ApiError {
    const { type, content, error } = Object(body);
    if (type === 'message' && Array.isArray(content)) {
      const message = body as Anthropic.Message;
      for (const block of message.content) this.reportBlock(block);
      this.reportUsage(message, true);
      return readReply(message);
    }
    const status = typeof error === 'object' && error !== null ? undefined : this.response?.status;
    return { kind: 'error', status, headers: this.response?.headers, body };
  }

  private reportBlock(block: Anthropic.ContentBlock): void {
    const { onOutput } = this.options;
    if (block.type === 'text') onOutput('text', block.text ?? '');
    else if (block.type.endsWith('thinking')) onOutput('thinking', '');
    else onOutput('data', 'input' in block ? JSON.stringify([block.name, block.input]) : '');
  }

  private reportUsage(message: Partial<Anthropic.Message>, final: boolean): void {
    this.options.onUsage(readUsage(message, final, this.regional));
  }
}

export async function streamMessage(
  client: AnthropicClient,
  prompt: Prompt,
  options: StreamOptions,
): Promise<Completion | ApiError | Breakdown> {
  const { signal, stallMs } = options;
  const exchange = new Exchange(options, isRegionalVertex(client, prompt.model.id));
  try {
    const stream = client.messages.stream(buildRequest(prompt), {
      signal,
      maxRetries: 0,
      timeout: stallMs,
      streamIdleTimeout: stallMs,
      middleware: [exchange.watch],
    });
    return readReply(await stream.on('streamEvent', exchange.onEvent).finalMessage());
  } catch (error) {
    // The request has left by now, so even a reply that cannot be read must be accounted for.
    return exchange.recover(error).catch((unreadable) => ({ kind: 'broken', message: messageOf(unreadable) }));
  }
}
