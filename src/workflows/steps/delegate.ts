import { type ChildWorkflowHandle, condition, startChild } from '@temporalio/workflow';
import { fundsOf } from '../../core/budget/ceilings.js';
import { book, type Ledger, NO_SPEND, totalsOf } from '../../core/budget/ledger.js';
import { type Allowance, release, reserve } from '../../core/budget/step-allowance.js';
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
import { NOT_RUN } from '../../core/tools/rules.js';
import { activities } from '../activities.js';
import { publish } from '../control/progress.js';
import { type Run, type SubAgent, stopAsked, whilePaused } from '../run.js';

type Research = (input: WorkflowInput) => Promise<WorkflowResult>;

/** Passes signals on to a sub-agent until it ends. Returns nothing if it ends with no result. */
async function relaySignals(
  child: ChildWorkflowHandle<Research>,
  { outbox }: SubAgent,
): Promise<WorkflowResult | undefined> {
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

function settle({ state }: Run, allowance: Allowance, spent: Ledger): void {
  book(state.ledger, { ...spent, ms: 0 });
  state.ledger.subAgentSteps += totalsOf(spent).steps;
  allowance.subAgentMs = Math.max(allowance.subAgentMs, spent.ms);
  release(allowance, allowance.subAgentShare, fundsOf(spent));
}

/** Runs a sub-question as a child workflow, on a share of the budget. What it does not spend comes back. */
export async function delegate(run: Run, allowance: Allowance, call: Call): Promise<ToolOutcome> {
  if (!allowance.subAgentCalls.includes(call.id)) {
    return { error: `not run: at most ${MAX_SUB_AGENTS} sub-agents can run in one turn.`, passing: true };
  }
  const state = subAgentState(run.id, run.state, call, allowance.subAgentShare);
  if (typeof state === 'string') return { error: state };
  await whilePaused(run);
  if (stopAsked(run)) return NOT_RUN;
  if (!reserve(allowance, allowance.subAgentShare)) {
    return { error: "not run: this turn's other calls have taken the budget for it.", passing: true };
  }

  const workflowId = subAgentId(run.id, call.id);
  const subAgent: SubAgent = { outbox: [] };
  run.subAgents.set(call.id, subAgent);
  const options = { workflowId, parentClosePolicy: 'REQUEST_CANCEL', ...startOptionsOf(state) } as const;
  const child = await startChild<Research>(WORKFLOW_TYPE, { ...options, args: [{ state }] }).catch(() => undefined);
  const finished = child && (await relaySignals(child, subAgent));
  run.subAgents.delete(call.id);
  if (!child) return { error: `not run: another run has the id ${workflowId}.`, passing: true };

  const result =
    finished ??
    (await activities('read what a lost sub-agent had found', 5)
      .salvage(workflowId)
      .catch(() => undefined));
  settle(run, allowance, finished?.checkpoint.ledger ?? wholeShare(allowance.subAgentShare, result));
  publish(run);
  return result ? subAgentOutcome(result, allowance.maxChars) : { error: 'the sub-agent was lost.', passing: true };
}
