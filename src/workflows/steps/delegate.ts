import { type ChildWorkflowHandle, condition, proxyActivities, startChild } from '@temporalio/workflow';
import { fundsOf } from '../../core/budget/ceilings.js';
import { book, type Ledger, NO_SPEND, totalsOf } from '../../core/budget/ledger.js';
import type { Call } from '../../core/conversation/messages.js';
import { startOptionsOf } from '../../core/run/progress.js';
import {
  subAgentId,
  type ToolOutcome,
  WORKFLOW_TYPE,
  type WorkflowInput,
  type WorkflowResult,
} from '../../core/run/protocol.js';
import type { RunResult } from '../../core/run/result.js';
import { MAX_SUB_AGENTS, type Share, subAgentOutcome, subAgentState } from '../../core/run/sub-agent.js';
import { publish } from '../control/progress.js';
import { HEARTBEAT_TIMEOUT, type Run, type SubAgent, stopAsked, whilePaused } from '../run.js';
import { NOT_RUN, release, reserve, type StepTerms } from './step-terms.js';

type Research = (input: WorkflowInput) => Promise<WorkflowResult>;

const { salvage } = proxyActivities<{ salvage(id: string): Promise<RunResult> }>({
  startToCloseTimeout: '1m',
  heartbeatTimeout: HEARTBEAT_TIMEOUT,
  retry: { maximumAttempts: 5 },
  summary: 'read what a lost sub-agent had found',
});

/** Passes signals on to a sub-agent until it ends. Returns nothing if it ends with no result. */
async function attend(child: ChildWorkflowHandle<Research>, { outbox }: SubAgent): Promise<WorkflowResult | undefined> {
  let ended = false;
  const result = child
    .result()
    .catch(() => undefined)
    .finally(() => {
      ended = true;
    });
  while (!ended) {
    await condition(() => ended || outbox.length > 0);
    const next = outbox.shift();
    // It fails only if the sub-agent has just ended.
    if (next && !ended) await child.signal(next.signal, next.payload).catch(() => {});
  }
  return result;
}

/** A sub-agent that was terminated never says what it spent, so it is charged all that it could have. */
function wholeShare(share: Share, seen: RunResult | undefined): Ledger {
  const usd = Number.isFinite(share.usd) ? share.usd : (seen?.usd ?? 0);
  const input = Number.isFinite(share.tokens) ? share.tokens : (seen?.tokens ?? 0);
  return {
    ...NO_SPEND,
    input,
    usd,
    estimatedUsd: usd,
    ms: (seen?.seconds ?? 0) * 1000,
    steps: seen?.steps ?? 0,
    subAgentSteps: 0,
  };
}

function settle({ state }: Run, terms: StepTerms, spent: Ledger): void {
  book(state.ledger, { ...spent, ms: 0 });
  state.ledger.subAgentSteps += totalsOf(spent).steps;
  terms.subAgentMs = Math.max(terms.subAgentMs, spent.ms);
  release(terms, terms.subAgentShare, fundsOf(spent));
}

/** Runs a sub-question as a child workflow, on a share of the budget. What it does not spend comes back. */
export async function delegate(run: Run, terms: StepTerms, call: Call): Promise<ToolOutcome> {
  if (!terms.subAgentCalls.includes(call.id)) {
    return { error: `not run: at most ${MAX_SUB_AGENTS} sub-agents can run in one turn.`, passing: true };
  }
  const state = subAgentState(run.id, run.state, call, terms.subAgentShare);
  if (typeof state === 'string') return { error: state };
  await whilePaused(run);
  if (stopAsked(run)) return NOT_RUN;
  if (!reserve(terms, terms.subAgentShare)) {
    return { error: "not run: this turn's other calls have taken the budget for it.", passing: true };
  }

  const workflowId = subAgentId(run.id, call.id);
  const subAgent: SubAgent = { outbox: [] };
  run.subAgents.set(call.id, subAgent);
  const options = { workflowId, parentClosePolicy: 'REQUEST_CANCEL', ...startOptionsOf(state) } as const;
  const child = await startChild<Research>(WORKFLOW_TYPE, { ...options, args: [{ state }] }).catch(() => undefined);
  const finished = child && (await attend(child, subAgent));
  run.subAgents.delete(call.id);
  if (!child) return { error: `not run: another run has the id ${workflowId}.`, passing: true };

  const result = finished ?? (await salvage(workflowId).catch(() => undefined));
  settle(run, terms, finished?.checkpoint.ledger ?? wholeShare(terms.subAgentShare, result));
  publish(run);
  return result ? subAgentOutcome(result, terms.maxChars) : { error: 'the sub-agent was lost.', passing: true };
}
