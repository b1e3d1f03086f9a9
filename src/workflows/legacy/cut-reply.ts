import { discard, type Turn } from '../rules/conversation/reply.js';
import type { RunState } from '../rules/run/state.js';

/** What release 0.1 did about a reply that was cut off. */
export function takeCut(state: RunState): Turn {
  state.trouble.maxTokens = Math.min(state.trouble.maxTokens * 4, 64_000, state.setup.model.maxOutput);
  return discard(state, 'cut');
}
