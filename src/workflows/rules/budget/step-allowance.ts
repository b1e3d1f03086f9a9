import { planResults } from '../calls/observation.js';
import type { Call } from '../conversation/messages.js';
import { DELEGATE } from '../run/protocol.js';
import type { RunState } from '../run/state.js';
import { MAX_SUB_AGENTS, type Share } from '../run/sub-agent.js';
import { type Funds, minus, msToWork, overdrawn, spareFunds, stepsLeft } from './ceilings.js';

/** What the calls of one step share. */
export interface Allowance {
  maxChars: number;
  /** Working time that each lane may use. */
  ms: number | undefined;
  /** One tool runs in a lane at a time. The step takes as long as its longest lane. */
  lanes: { busy: boolean; ms: number }[];
  /** Funds that are neither kept for the wrap-up nor set aside for a call. */
  spare: Funds;
  /** The ids of the calls that may start a sub-agent, and what each is given. */
  subAgentCalls: string[];
  subAgentShare: Share;
  subAgentMs: number;
  /** The calls for a survey that have yet to take their share. */
  surveys: number;
}

export function planAllowance(state: RunState, calls: Call[]): Allowance {
  const { maxChars, bytes } = planResults(state, calls.length);
  const spare = spareFunds(state, bytes);
  const ms = msToWork(state);
  const subAgentCalls = calls.flatMap((call) => (call.tool === DELEGATE ? call.id : [])).slice(0, MAX_SUB_AGENTS);
  // The parent keeps a share, to make use of the findings.
  const parts = subAgentCalls.length + 1;
  const subAgentShare = {
    steps: Math.floor(stepsLeft(state) / parts),
    tokens: Math.floor(spare.tokens / parts),
    usd: Math.floor((spare.usd * 1e6) / parts) / 1e6,
    ms: ms === undefined ? undefined : Math.floor(ms / 2),
  };
  const lanes = Array.from({ length: state.setup.parallelCalls }, () => ({ busy: false, ms: 0 }));
  const surveys = calls.filter(({ tool }) =>
    state.setup.tools.some((spec) => spec.name === tool && spec.surveys),
  ).length;
  return { surveys, maxChars, ms, lanes, spare, subAgentCalls, subAgentShare, subAgentMs: 0 };
}

const finite = ({ tokens, usd }: Funds): Funds => ({
  tokens: Number.isFinite(tokens) ? tokens : 0,
  usd: Number.isFinite(usd) ? usd : 0,
});

/** Sets funds aside for a call, if they are there. */
export function reserve(allowance: Allowance, cost: Funds): boolean {
  const rest = minus(allowance.spare, finite(cost));
  if (overdrawn(rest)) return false;
  allowance.spare = rest;
  return true;
}

/** Gives back what a call did not spend of its reserve. */
export function release(allowance: Allowance, reserved: Funds, spent: Funds): void {
  allowance.spare = minus(allowance.spare, minus(spent, finite(reserved)));
}
