import type { RunState, Setup } from '../run/state.js';
import { jsonBytes } from '../text.js';

/** The most that a reply, or all the results of one step, can add to the conversation. */
export const MAX_REPLY_BYTES = 250_000;
export const MAX_RESULTS_BYTES = 256_000;
export const MAX_CALLS_PER_STEP = 256;
export const MAX_SETUP_BYTES = 200_000;
export const MAX_INBOX_BYTES = 100_000;

/** With one more step and a full inbox, the state is still under 1.5 MB. */
const FULL_STATE_BYTES = 850_000;

/** What the API adds around the tools and the messages. */
const PROMPT_OVERHEAD_TOKENS = 1000;
const BUDGET_SENTENCE_BYTES = 250;
const TYPICAL_BYTES_PER_TOKEN = 3;
const MIN_RESULTS_BYTES = 2000;

/** The most tokens that the system prompt and the tools can take. It does not vary with the budget that they state. */
export function promptBound({ system, subAgents, tools }: Setup): number {
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const prompt = subAgents ? [system.slice(0, subAgents.sharedChars), subAgents.brief] : system;
  return jsonBytes([prompt, shown]) + (subAgents ? BUDGET_SENTENCE_BYTES : 0) + PROMPT_OVERHEAD_TOKENS;
}

export const likelyTokens = (bytes: number) => Math.ceil(bytes / TYPICAL_BYTES_PER_TOKEN);

export const likelyPrompt = (setup: Setup) => likelyTokens(promptBound(setup));

function contextTokens({ conversation, setup }: RunState, bytesPerToken: number): number {
  const { bytes, measured } = conversation;
  const unmeasured = measured ? bytes - measured.bytes : bytes + promptBound(setup);
  return (measured?.tokens ?? 0) + Math.ceil(unmeasured / bytesPerToken);
}

/** The most input that the next call can be billed for: no token is shorter than a byte. */
export const inputBound = (state: RunState) => contextTokens(state, 1);

export const likelyInput = (state: RunState) => contextTokens(state, TYPICAL_BYTES_PER_TOKEN);

export function contextLimit({ setup, trouble }: RunState): number {
  return Math.min(setup.contextTokens, Math.floor(trouble.window * 0.7));
}

export function contextIsFull(state: RunState): boolean {
  if (state.trouble.overflowed) return true;
  if (state.ledger.steps === state.compactedAt) return false;
  if (likelyInput(state) >= contextLimit(state)) return true;
  const { conversation, ...rest } = state;
  return conversation.bytes + jsonBytes(rest) >= FULL_STATE_BYTES;
}

/** The bytes of results that the model's window still has room for, with a summary after them. */
export function windowRoom(state: RunState): number {
  const room = Math.floor((state.trouble.window * 0.85 - likelyInput(state)) * TYPICAL_BYTES_PER_TOKEN);
  return Math.min(MAX_RESULTS_BYTES, Math.max(MIN_RESULTS_BYTES, room));
}
