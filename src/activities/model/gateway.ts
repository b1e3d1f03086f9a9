import type Anthropic from '@anthropic-ai/sdk';
import pLimit, { type LimitFunction } from 'p-limit';
import { estimated, inputOf, NO_SPEND, priced, type Spend, type Usage } from '../../core/budget/ledger.js';
import type { Model } from '../../core/budget/models.js';
import { oneLine } from '../../core/text.js';
import { untilAborted } from '../abort.js';
import { wasNeverSent } from '../causes.js';
import { classify, type Fault } from './faults.js';

/** The part of an Anthropic client that is used. The Bedrock and Vertex clients have it too. */
export interface ModelClient {
  messages: Pick<Anthropic['messages'], 'stream'>;
  apiKey?: unknown;
  authToken?: unknown;
}

export interface Sending {
  model: Model;
  params: Anthropic.MessageStreamParams;
  /** What to charge if the request is lost before the API has said how large it is. */
  worst: Spend;
  signal: AbortSignal;
  /** Called just before the request leaves. If it throws, nothing is sent. */
  onSend?(): void | Promise<void>;
  /** Called when the most that the request can cost is better known. */
  onSpend?(spend: Spend): void;
  onText?(delta: string): void;
}

export type Sent = { spend: Spend } & (Fault | { kind: 'message'; message: Anthropic.Message });

function usageOf(usage: Partial<Anthropic.Usage> = {}): Usage {
  return {
    input: usage.input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
  };
}

function spendOf(model: Model, { usage }: Partial<Anthropic.Message>): Spend {
  const searches = usage?.server_tool_use?.web_search_requests;
  return priced(model, usageOf(usage), { searches, usInference: usage?.inference_geo === 'us' });
}

/** Every request to the model goes through here: bounded, streamed, never retried by the SDK, and always priced. */
export class Gateway {
  private readonly limit: LimitFunction;

  constructor(
    private readonly client: ModelClient,
    private readonly options: { maxCalls: number; stallMs: number },
  ) {
    this.limit = pLimit(options.maxCalls);
  }

  /** Removes keys from a text that is bound for history, a log or the model. */
  redact(text: string): string {
    const keys = [this.client.apiKey, this.client.authToken].flatMap((key) =>
      typeof key === 'string' ? key.split(/\s+/) : [],
    );
    const hidden = keys.filter((key) => key.length >= 6).reduce((rest, key) => rest.replaceAll(key, '[key]'), text);
    return hidden.replace(/sk-ant-[\w-]+/g, '[key]').replace(/(?<=:\/\/)[^\s/]+(?=@)/g, '[key]');
  }

  /** Rejects only if nothing was sent. */
  async send(sending: Sending): Promise<Sent> {
    const freeSlot = await this.takeSlot(sending.signal);
    try {
      sending.signal.throwIfAborted();
      await sending.onSend?.();
      return await this.stream(sending);
    } finally {
      freeSlot();
    }
  }

  private takeSlot(signal: AbortSignal): Promise<() => void> {
    const slot = new Promise<() => void>((grant) => {
      void this.limit(() => new Promise<void>((free) => (signal.aborted ? free() : grant(free))));
    });
    return untilAborted(signal, slot).catch((error) => {
      void slot.then((free) => free());
      throw error;
    });
  }

  private async stream({ model, params, worst, signal, onSpend, onText }: Sending): Promise<Sent> {
    const { stallMs } = this.options;
    let progress: Parameters<typeof classify>[1] = 'none';
    let spend = worst;
    let unsent: unknown;
    // The SDK reports a failure to connect in time without its cause, just as it reports a reply that never came.
    const noteUnsent = (error: unknown) => {
      if (wasNeverSent(error)) unsent = error;
      throw error;
    };
    try {
      const stream = this.client.messages.stream(params, {
        signal,
        maxRetries: 0,
        timeout: stallMs,
        streamIdleTimeout: stallMs,
        middleware: [(request, next) => next(request).catch(noteUnsent)],
      });
      stream.on('connect', () => {
        progress = 'connected';
      });
      stream.on('streamEvent', (event, snapshot) => {
        progress = 'started';
        const usage = usageOf(snapshot.usage);
        // Thinking is silent, and a frozen worker's stream runs to its end, so output is assumed to reach its limit.
        const measurable = event.type === 'message_start' && !params.tools?.some((tool) => 'max_uses' in tool);
        // A compatible server may report no usage until the end.
        if (measurable && inputOf(usage) > 0) spend = estimated(model, { ...usage, output: params.max_tokens });
        if (event.type === 'message_delta' && event.delta.stop_reason) spend = spendOf(model, snapshot);
        onSpend?.(spend);
      });
      if (onText) stream.on('text', onText).on('thinking', onText);
      const message = await stream.finalMessage();
      return { kind: 'message', message, spend: spendOf(model, message) };
    } catch (error) {
      const fault = classify(unsent ?? error, progress);
      return {
        ...fault,
        detail: oneLine(this.redact(fault.detail), 400),
        spend: fault.kind === 'lost' ? spend : NO_SPEND,
      };
    }
  }
}
