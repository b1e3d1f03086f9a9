import pLimit, { type LimitFunction } from 'p-limit';
import { untilAborted } from '../platform/abort.js';
import type { Spend } from '../workflows/rules/budget/ledger.js';
import { oneLine } from '../workflows/rules/text.js';
import { providerOf } from './catalog.js';
import { classify, type Failure } from './errors.js';
import { Meter } from './meter.js';
import type { BatchApi, Completion, Prompt, Provider } from './provider.js';
import { redact } from './redact.js';

interface Sending {
  prompt: Prompt;
  /** What to charge if the request is lost before the API has said how large it is. */
  worst: Spend;
  signal: AbortSignal;
  /** Called if it has to wait for a slot. */
  onWait?(): void;
  /** Called just before the request leaves. If it throws, nothing is sent. */
  onSend?(): void | Promise<void>;
  /** Called when the most that the request can cost is better known. */
  onSpend?(spend: Spend): void;
  onText?(delta: string): void;
}

/** A `transient` failure has cost nothing. */
export type Sent = { spend: Spend; notice?: string } & (Failure | Completion);

interface GatewayOptions {
  maxCalls: number;
  /** How many model activities the worker holds, running or waiting. The rest of its slots are left to tools. */
  maxActivities?: number;
  stallMs: number;
}

/** Every request to a model goes through here: bounded, streamed, never retried by an SDK, and always priced. */
export class Gateway {
  private readonly limit: LimitFunction;

  constructor(
    private readonly provider: Provider,
    readonly options: GatewayOptions,
  ) {
    this.limit = pLimit(options.maxCalls);
  }

  redact(text: string): string {
    return redact(text, this.provider.secrets());
  }

  /** A batch takes no slot, and is priced by whoever sends it. */
  batches(): BatchApi | undefined {
    return this.provider.batches?.();
  }

  /** Rejects only if nothing was sent. */
  async send(sending: Sending): Promise<Sent> {
    if (this.limit.activeCount + this.limit.pendingCount >= this.options.maxCalls) sending.onWait?.();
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

  private async stream({ prompt, worst, signal, onSpend, onText }: Sending): Promise<Sent> {
    const meter = new Meter(prompt, worst);
    const result = await this.provider.stream(prompt, {
      signal,
      stallMs: this.options.stallMs,
      onUsage(report) {
        meter.noteUsage(report);
        onSpend?.(meter.bound());
      },
      onOutput(kind, delta) {
        meter.noteOutput(kind, delta);
        if (kind !== 'data') onText?.(delta);
      },
    });
    if (result.kind === 'reply') return { ...result, ...meter.afterReply(result) };

    const meaning = classify(result, providerOf(prompt.model));
    if (meaning.kind === 'refused') {
      return {
        kind: 'reply',
        stopReason: 'refusal',
        refusal: meaning.category,
        content: [],
        spend: meter.afterError(),
      };
    }
    const { requestId, mayHideReply, ...failure } = meaning;
    const trace = requestId ? ` Request id: ${oneLine(requestId, 100)}` : '';
    const detail = (oneLine(this.redact(failure.detail), 400) + trace).toWellFormed();
    const spend = mayHideReply ? meter.bound() : meter.afterError();
    const isLost = failure.kind === 'lost' || (failure.kind === 'transient' && meter.hasBegun);
    return isLost
      ? { ...failure, kind: 'lost', detail, spend, dropped: !signal.aborted || undefined }
      : { ...failure, detail, spend };
  }
}
