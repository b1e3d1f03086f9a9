import type OpenAI from 'openai';
import { Stream } from 'openai/streaming';
import { messageOf, wasNeverSent } from '../../../platform/causes.js';
import { allowingSilence } from '../../../platform/network/fetch.js';
import { parseBody } from '../../api-error.js';
import type { ApiError, Breakdown, Completion, StreamOptions, UsageReport } from '../../provider.js';
import type { Protocol, Reader } from './protocol.js';

type Result = Completion | ApiError | Breakdown;

/** OpenAI's endpoints for data residency cost more. */
const REGIONAL_ADDRESS = /^https:\/\/\w+\.api\.openai\.com\b/;
const NO_COUNTS = { input: undefined, cacheRead: undefined, cacheWrite: undefined, output: undefined };
/** Longer than any call: the SDK's own limit covers only the wait for headers, which the stall timer covers too. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** One request. It watches the SDK's `fetch`, as the SDK drops the cause of a time-out and any error body but OpenAI's. */
export class Exchange {
  private readonly stalled = new AbortController();
  private readonly reader: Reader;
  private timer?: NodeJS.Timeout;
  private wasSent = false;
  private hasBegun = false;
  private fetchError?: unknown;
  private refusal?: ApiError;

  constructor(
    private readonly client: OpenAI,
    protocol: Protocol,
    private readonly options: StreamOptions,
  ) {
    this.reader = protocol.read({
      onOutput: (kind, delta) => {
        // A stream can open and then refuse the request, so only output shows that it is billed.
        if (!this.hasBegun) this.report(NO_COUNTS, false);
        options.onOutput(kind, delta);
      },
      onCounts: (counts) => this.report(counts, true),
    });
  }

  async run(send: (client: OpenAI) => Promise<Response>): Promise<Result> {
    this.timer = setTimeout(() => this.stalled.abort(), this.options.stallMs);
    try {
      // Azure's client leaves these out of its copies.
      const { apiVersion, deploymentName: deployment } = Object(this.client);
      const client = this.client.withOptions({
        ...(apiVersion && { apiVersion, deployment }),
        fetch: this.watch,
        maxRetries: 0,
        timeout: NO_TIMEOUT_MS,
        logLevel: 'off',
      });
      return await this.read(await send(client), client);
    } catch (error) {
      return this.recover(error);
    } finally {
      clearTimeout(this.timer);
    }
  }

  private report(counts: Omit<UsageReport, 'regional' | 'final'>, final: boolean): void {
    this.hasBegun = true;
    this.options.onUsage({ ...counts, regional: REGIONAL_ADDRESS.test(this.client.baseURL), final });
  }

  private readonly watch: typeof fetch = async (url, init) => {
    const send: typeof fetch = Reflect.get(this.client, 'fetch');
    const signal = AbortSignal.any([this.options.signal, this.stalled.signal]);
    const patiently = await allowingSilence(this.options.stallMs, { ...init, signal });
    this.wasSent = true;
    const response = await send(url, patiently).catch((error) => {
      this.fetchError = error;
      throw error;
    });
    if (response.ok) return response;
    const { status, headers } = response;
    const text = await response.text().catch(() => '');
    this.refusal = { kind: 'error', status, headers, body: parseBody(text) || 'no message' };
    return new Response(text || null, { status, headers });
  };

  private async read({ body, headers, status }: Response, client: OpenAI): Promise<Result> {
    this.refusal = undefined;
    // Comments that only keep a stream alive count as signs of life.
    const alive = new TransformStream({
      transform: (chunk, next) => {
        this.timer?.refresh();
        next.enqueue(chunk);
      },
    });
    const response = new Response(body?.pipeThrough(alive), { headers });
    if (headers.get('content-type')?.includes('event-stream')) {
      for await (const event of Stream.fromSSEResponse(response, new AbortController(), client)) {
        this.reader.take(Object(event));
      }
      return this.reader.result() ?? this.broken('The stream ended before the reply did.');
    }
    // A gateway's whole reply or its error, or another kind of server.
    const whole = parseBody(await response.text());
    this.reader.takeWhole(whole);
    const { error, choices } = Object(whole);
    if (!error && choices) return this.reader.result() ?? this.broken('It has no finish reason.');
    return this.reader.result() ?? { kind: 'error', status: error ? undefined : status, headers, body: whole };
  }

  private broken(cause: string): Breakdown {
    const silence = `The server was silent for ${this.options.stallMs / 1000} s. If it is only slow, raise --stall-timeout.`;
    return { kind: 'broken', message: this.stalled.signal.aborted ? silence : cause };
  }

  private recover(error: unknown): Result {
    if (this.refusal) return this.refusal;
    // The reply is whole once it has ended, even if its counts never came.
    const result = this.reader.result();
    if (result) return result;
    const { error: body, headers } = Object(error);
    if (body) return { kind: 'error', headers, body: { error: body } };
    const cause = this.fetchError ?? error;
    if (this.fetchError && wasNeverSent(cause)) return { kind: 'unreachable', message: messageOf(cause) };
    return this.wasSent ? this.broken(messageOf(cause)) : { kind: 'unauthenticated', message: messageOf(cause) };
  }
}
