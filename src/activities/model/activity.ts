import { ApplicationFailure, Context } from '@temporalio/activity';
import { NO_SPEND, type Spend } from '../../core/budget/ledger.js';
import { type ModelBeat, type ModelOutcome, type ModelRequest, UNBILLED } from '../../core/run/protocol.js';
import { messageOf } from '../causes.js';
import { type Pulse, withPulse } from '../heartbeat.js';
import type { Gateway, Sent } from './gateway.js';
import { ConversationChanged, type PrefixCache } from './prefix-cache.js';
import { replyOf } from './reply.js';
import { buildRequest } from './request.js';

/** How a worker tells its activities that it is going away. */
export interface Shutdown {
  /** It takes no new work, so a paid call should not begin. */
  isDraining(): boolean;
  /** Work in flight must end now. */
  halt: AbortSignal;
}

const LIVE_TEXT_CHARS = 4000;

/** Lets Temporal retry, and tells the next attempt that this one cost nothing. */
function unbilled(message: string, afterMs?: number): ApplicationFailure {
  const context = Context.current();
  context.heartbeat({ attempt: context.info.attempt, spend: null } satisfies ModelBeat);
  return ApplicationFailure.create({ message, type: UNBILLED, nextRetryDelay: afterMs, category: 'BENIGN' });
}

/** What the attempt before this one may have cost. Nothing, only if it lived to say so. */
function spendOfLastAttempt(worst: Spend): Spend | null {
  const { attempt, heartbeatDetails } = Context.current().info;
  if (attempt === 1) return null;
  const beat: ModelBeat | undefined = heartbeatDetails;
  return beat?.attempt === attempt - 1 ? beat.spend : worst;
}

function outcomeOf(sent: Sent, pulse: Pulse): ModelOutcome {
  const spend = { ...sent.spend, ms: pulse.ms() };
  if (sent.kind === 'passing') throw unbilled(sent.detail, sent.afterMs);
  return sent.kind === 'message' ? { ...replyOf(sent.message), spend } : { ...sent, spend };
}

/**
 * The activity behind `think`, `compact` and `wrapUp`. It is billed at most once over all its attempts: after an
 * attempt that may have been billed, the next one only reports that cost, and the workflow plans another call.
 */
export function modelActivity(gateway: Gateway, shutdown: Shutdown, prefixes: PrefixCache) {
  return async (request: ModelRequest): Promise<ModelOutcome> => {
    const { worst, ms } = request.plan;
    const lost = spendOfLastAttempt(worst);
    if (lost) return { kind: 'lost', detail: 'The worker died during the call.', spend: lost };

    const { attempt } = Context.current().info;
    let spend = worst;
    let text = '';

    async function send(pulse: Pulse): Promise<Sent> {
      const { setup, messages } = await prefixes.resolve(request, pulse.signal);
      return gateway.send({
        model: setup.model,
        params: buildRequest(setup, messages, request),
        worst,
        signal: pulse.signal,
        async onSend() {
          await pulse.confirm();
          if (shutdown.isDraining()) throw new Error('The worker is shutting down.');
          pulse.startClock(ms);
        },
        onSpend(known) {
          spend = known;
        },
        onText(delta) {
          text = (text + delta).slice(-LIVE_TEXT_CHARS);
        },
      });
    }

    async function call(pulse: Pulse): Promise<ModelOutcome> {
      const sent = await send(pulse).catch((error): Sent => {
        const detail = `The call was not sent: ${gateway.redact(messageOf(error))}`;
        const isOver = pulse.signal.aborted || error instanceof ConversationChanged;
        return { kind: isOver ? 'lost' : 'passing', detail, spend: NO_SPEND };
      });
      return outcomeOf(sent, pulse);
    }

    const details = (pulse: Pulse): ModelBeat => ({
      attempt,
      spend: { ...spend, ms: pulse.ms() },
      text: text.toWellFormed(),
    });
    return withPulse(call, { details, halt: shutdown.halt });
  };
}
