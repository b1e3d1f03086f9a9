import type { CallPlan } from '../budget/ceilings.js';
import { NO_SPEND, tokensOf } from '../budget/ledger.js';
import { exhausted } from '../run/ending.js';
import type { ModelBeat, ModelOutcome, StopReason } from '../run/protocol.js';
import type { RunState, Verdict } from '../run/state.js';
import { likelyInput } from './context.js';
import { append, tell } from './conversation.js';
import { type Block, blocksOf, type Call, callsOf, textOf } from './messages.js';
import { NUDGES } from './prompts.js';

export type Reply = Extract<ModelOutcome, { kind: 'reply' }>;

/** What a model call means for the loop. */
export type Turn =
  | { kind: 'calls'; calls: Call[] }
  | { kind: 'answer'; text: string }
  /** The call gave nothing to act on, and another may. */
  | { kind: 'retry' }
  | { kind: 'stop'; verdict: Verdict };

/** Our own stop reason for a reply that is too large to keep. */
export const OVERSIZED = 'oversized';

const COMPLETE: StopReason[] = ['end_turn', 'stop_sequence', 'tool_use'];
const MAX_STRIKES = 4;
const SMALLEST_WINDOW = 4000;
/** What the API may add around each block of a reply when it comes back as input. */
const BLOCK_OVERHEAD_TOKENS = 64;

export const isComplete = (reply: Reply) => COMPLETE.includes(reply.stopReason);

/** The outcome of a call whose worker died. Its last heartbeat, if it sent one, bounds what it cost. */
export function diedInCall({ worst }: CallPlan, beat: ModelBeat | undefined): ModelOutcome {
  return { kind: 'lost', detail: 'The worker died during the call.', spend: beat ? (beat.spend ?? NO_SPEND) : worst };
}

function strike(state: RunState, reason: string, problem: string): Turn {
  if (++state.trouble.strikes < MAX_STRIKES) return { kind: 'retry' };
  return { kind: 'stop', verdict: { status: 'failed', reason, detail: `${problem}, ${MAX_STRIKES} times in a row.` } };
}

export function discard(state: RunState, problem: keyof typeof NUDGES): Turn {
  tell(state.conversation, 'notice', NUDGES[problem]);
  return strike(state, 'replies', `The model's reply was ${problem}`);
}

/** Notes that the conversation must shrink before the next call. */
export function overflow(state: RunState, detail: string, window = likelyInput(state) * 0.8): Turn {
  state.trouble.overflowed = true;
  state.trouble.window = Math.min(state.trouble.window, Math.max(SMALLEST_WINDOW, Math.floor(window)));
  return strike(state, 'context', `The API did not take the conversation (${detail})`);
}

/** Some compatible servers reuse call ids, which the API would reject in the next request. */
function withUniqueIds(state: RunState, content: Block[]): Block[] {
  const earlier = state.conversation.messages.flatMap((message) => blocksOf(message.content, 'tool_use'));
  const taken = new Set(earlier.map((block) => block.id));
  return content.map((block, index) => {
    if (block.type !== 'tool_use') return block;
    const id = taken.has(block.id) ? `${block.id}_${state.ledger.steps}_${index}` : block.id;
    taken.add(id);
    return { ...block, id };
  });
}

/** Appends an assistant turn, and notes the size that the API measured for all of the conversation up to it. */
export function keepReply({ conversation }: RunState, content: Block[], outcome?: ModelOutcome): void {
  append(conversation, 'assistant', content);
  if (!outcome || outcome.notice || tokensOf(outcome.spend) === 0) return;
  conversation.measured = {
    tokens: tokensOf(outcome.spend) + content.length * BLOCK_OVERHEAD_TOKENS,
    bytes: conversation.bytes,
  };
}

/** The text of the last assistant turn, which a pause may have split over several messages. */
function lastTurnText({ conversation: { messages } }: RunState): string {
  const start = messages.findLastIndex((message) => message.role === 'user') + 1;
  return textOf(messages.slice(start).flatMap((message) => message.content));
}

/** Asks again with more room while there is more to give, and only then for a shorter reply. */
function growLimit(state: RunState): Turn {
  const { trouble, setup } = state;
  if (trouble.maxTokens >= setup.model.maxOutput) return discard(state, 'cut');
  trouble.maxTokens = Math.min(trouble.maxTokens * 4, setup.model.maxOutput);
  return { kind: 'retry' };
}

export function declined(category: string | undefined, more = ''): Turn {
  const detail = `The model declined to go on${category ? ` (${category})` : ''}.${more}`;
  return { kind: 'stop', verdict: { status: 'refused', reason: category ?? 'refusal', detail } };
}

/** Applies one step's reply. Only a complete reply is kept, so a call that was cut off never runs. */
export function takeReply(state: RunState, reply: Reply, plan: CallPlan, onCut = growLimit): Turn {
  state.ledger.steps++;
  if (reply.stopReason === 'refusal') return declined(reply.refusal);
  if (reply.stopReason === 'max_tokens')
    return plan.limitedBy ? { kind: 'stop', verdict: exhausted(plan.limitedBy) } : onCut(state);
  if (reply.stopReason === 'model_context_window_exceeded')
    return overflow(state, reply.stopReason, reply.notice ? undefined : tokensOf(reply.spend));
  if (reply.stopReason === OVERSIZED) return discard(state, 'oversized');
  if (!isComplete(reply) && reply.stopReason !== 'pause_turn') return discard(state, 'unusable');
  if (!textOf(reply.content) && blocksOf(reply.content, 'tool_use').length === 0) {
    return discard(state, 'empty');
  }

  const content = withUniqueIds(state, reply.content);
  const calls = callsOf(content, state.ledger.steps);
  keepReply(state, content, reply);
  if (calls.length === 0 && !isComplete(reply)) return strike(state, 'replies', 'The model paused its turn');
  state.trouble.strikes = 0;
  return calls.length > 0 ? { kind: 'calls', calls } : { kind: 'answer', text: lastTurnText(state) };
}
