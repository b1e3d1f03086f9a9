import { type Funds, tooSmall } from '../budget/ceilings.js';
import type { Call } from '../conversation/messages.js';
import { jsonBytes, lastWithin } from '../text.js';
import { fitOutput } from '../tools/observation.js';
import { DELEGATE, type ToolOutcome } from './protocol.js';
import type { RunResult } from './result.js';
import { childSpan, MAX_STEERING_BYTES, newState, type RunState } from './state.js';

export const MAX_SUB_AGENTS = 5;
const MAX_DEPTH = 2;
const QUOTE_BYTES = 24_000;

export interface Share extends Funds {
  steps: number;
  ms: number | undefined;
}

/** The first state of a sub-agent, or why there can be none. */
export function subAgentState(parentId: string, parent: RunState, call: Call, share: Share): RunState | string {
  const { question } = (call.args ?? {}) as { question?: unknown };
  if (typeof question !== 'string' || question.trim() === '' || jsonBytes(question) > MAX_STEERING_BYTES) {
    return `bad arguments for ${DELEGATE}: question must be a text of at most ${MAX_STEERING_BYTES} bytes.`;
  }
  const depth = (parent.parent?.depth ?? 0) + 1;
  const { memory: _memory, trace, tools, ...setup } = parent.setup;
  const state = newState({
    question,
    startedAt: new Date().toISOString(),
    setup: {
      ...setup,
      tools: tools.filter((tool) => depth < MAX_DEPTH || tool.name !== DELEGATE),
      trace: childSpan(trace, call.id),
    },
    budget: {
      steps: share.steps,
      tokens: Number.isFinite(share.tokens) ? share.tokens : null,
      usd: Number.isFinite(share.usd) ? share.usd : null,
      seconds: share.ms === undefined ? null : share.ms / 1000,
    },
  });
  if (share.steps < 1 || tooSmall(state))
    return 'not run: too little budget is left for a sub-agent. Do the work yourself.';
  return { ...state, parent: { id: parentId, call: call.id, depth } };
}

/** A sub-agent's result as its parent's observation. */
export function subAgentOutcome(result: RunResult, maxChars: number): ToolOutcome {
  const quotes = result.citations.flatMap(({ verified, quote, location, fetchedAt }) =>
    verified && location ? { quote, location, fetchedAt } : [],
  );
  const note = result.status === 'done' ? undefined : `The sub-agent ended as ${result.status}, so this is partial.`;
  const origin = { kind: 'quotes', quotes: lastWithin(quotes.reverse(), QUOTE_BYTES).reverse() } as const;
  return fitOutput({ text: result.answer ?? '', note, origin }, maxChars);
}
