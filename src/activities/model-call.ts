import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Gateway, Sent } from '../models/gateway.js';
import { conversationPrompt, standalonePrompt } from '../models/prompt.js';
import type { Prompt } from '../models/provider.js';
import { fitReply } from '../models/reply.js';
import { messageOf } from '../platform/causes.js';
import { NO_SPEND, type Spend } from '../workflows/rules/budget/ledger.js';
import { callsOf, textOf } from '../workflows/rules/conversation/messages.js';
import { describeCalls } from '../workflows/rules/run/progress.js';
import { type ModelBeat, type ModelOutcome, type ModelRequest, UNBILLED } from '../workflows/rules/run/protocol.js';
import { oneLine } from '../workflows/rules/text.js';
import { type Heartbeat, withHeartbeat } from './heartbeat.js';
import { ConversationChanged, type PrefixCache } from './prefix-cache.js';

/** A burst of new runs can hold every call up for seconds, while each fetches its conversation. */
const PATIENCE_MS = 15_000;
const LOOK_MS = 100;

/**
 * The share of a worker's activity slots that model calls may keep. A call past it waits while others are ending, since
 * each ending frees a slot for a tool. When none is, it gives its slot back.
 */
class ModelShare {
  private held = 0;
  private lastEndedAt = 0;

  constructor(private readonly size = Infinity) {}

  get isFull(): boolean {
    return this.held >= this.size;
  }

  /** Gives nothing if the work was never begun. */
  async run<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result | undefined> {
    for (const since = Date.now(); this.isFull; await sleep(LOOK_MS, undefined, { signal })) {
      if (Date.now() - Math.max(since, this.lastEndedAt) > PATIENCE_MS) return undefined;
    }
    this.held++;
    try {
      return await work();
    } finally {
      this.held--;
      this.lastEndedAt = Date.now();
    }
  }
}

/** How a worker tells its activities that it is going away. */
export interface Shutdown {
  /** It takes no new work, so a paid call should not begin. */
  isDraining(): boolean;
  /** Work in flight must end now. */
  halt: AbortSignal;
}

const LIVE_TEXT_CHARS = 4000;
const BUSY = {
  kind: 'transient',
  detail: "Waiting for one of the worker's model slots.",
  spend: NO_SPEND,
  afterMs: 1000,
} as const;

/** Lets Temporal retry, and tells the next attempt that this one cost nothing. */
function unbilled(message: string, afterMs?: number): ApplicationFailure {
  const context = Context.current();
  context.heartbeat({ attempt: context.info.attempt, spend: null } satisfies ModelBeat);
  return ApplicationFailure.create({ message, type: UNBILLED, nextRetryDelay: afterMs, category: 'BENIGN' });
}

/** What the attempt before this one may have cost. Nothing, only if it lived to say so. */
function earlierSpend(worst: Spend): Spend | null {
  const { attempt, heartbeatDetails } = Context.current().info;
  const beat: ModelBeat | undefined = heartbeatDetails;
  if (attempt === 1) return null;
  return beat?.attempt === attempt - 1 ? beat.spend : (beat?.spend ?? worst);
}

function toOutcome(sent: Sent, heartbeat: Heartbeat, { probe }: ModelRequest): ModelOutcome {
  // A parked run spends none of its time.
  const spend = { ...sent.spend, ms: probe ? 0 : heartbeat.ms() };
  if (sent.kind === 'transient') throw unbilled(sent.detail, sent.afterMs);
  // No reader of history may take a probe's reply for a step.
  if (probe && sent.kind === 'reply')
    return { kind: 'lost', detail: 'A test call was answered.', answered: true, spend };
  if (probe && sent.kind === 'lost') return { kind: 'lost', detail: `A test call failed. ${sent.detail}`, spend };
  if (sent.kind !== 'reply') return { ...sent, spend };
  // The Temporal UI shows fields in this order.
  const { content, stopReason } = fitReply(sent);
  const said = content[0]?.type.endsWith('thinking')
    ? oneLine(textOf(content), 150) || describeCalls(callsOf(content, 0))
    : undefined;
  return { said, content, kind: 'reply', stopReason, refusal: sent.refusal, notice: sent.notice, spend };
}

/**
 * The activity behind every model call. It is billed at most once over all its attempts: after an attempt that may
 * have been billed, the next one only reports that cost, and the workflow plans another call.
 * The last heartbeat that the server holds is always a true bound on the cost, whichever attempt wrote it.
 */
export function modelActivity(gateway: Gateway, shutdown: Shutdown, prefixes: PrefixCache) {
  const share = new ModelShare(gateway.options.maxActivities);

  async function buildPrompt(request: ModelRequest, signal: AbortSignal): Promise<Prompt> {
    const { standalone, plan } = request;
    if (standalone) return standalonePrompt(standalone.model, standalone.prompt, plan.maxTokens);
    const { setup, messages } = await prefixes.resolve(request, signal);
    return conversationPrompt(setup, messages, request);
  }

  function call(request: ModelRequest): Promise<ModelOutcome> {
    const { attempt } = Context.current().info;
    const { worst, ms } = request.plan;
    let spend: Spend | null = null;
    let text = '';

    const send = async (heartbeat: Heartbeat) =>
      gateway.send({
        prompt: await buildPrompt(request, heartbeat.signal),
        worst,
        signal: heartbeat.signal,
        onWait: heartbeat.beat,
        async onSend() {
          if (shutdown.isDraining()) throw new Error('The worker is shutting down.');
          spend = worst;
          await heartbeat.confirm();
          heartbeat.startClock(ms);
        },
        onSpend(known) {
          spend = known;
        },
        onText(delta) {
          text = (text + delta).slice(-LIVE_TEXT_CHARS);
        },
      });

    async function work(heartbeat: Heartbeat): Promise<ModelOutcome> {
      if (share.isFull) heartbeat.beat();
      const sent = await share
        .run(heartbeat.signal, () => send(heartbeat))
        .catch((error): Sent => {
          const detail = `The call was not sent: ${gateway.redact(messageOf(error))}`;
          const isOver = heartbeat.signal.aborted || error instanceof ConversationChanged;
          return { kind: isOver ? 'lost' : 'transient', detail, spend: NO_SPEND };
        });
      return toOutcome(sent ?? BUSY, heartbeat, request);
    }

    const details = (heartbeat: Heartbeat): ModelBeat => ({
      attempt,
      spend: spend && { ...spend, ms: heartbeat.ms() },
      text: text.toWellFormed(),
    });
    return withHeartbeat(work, { details, halt: shutdown.halt });
  }

  return async (request: ModelRequest): Promise<ModelOutcome> => {
    const lost = earlierSpend(request.plan.worst);
    if (lost) return { kind: 'lost', detail: 'The worker died during the call.', spend: lost };
    return call(request);
  };
}
