import { type ChildWorkflowHandle, condition, getExternalWorkflowHandle, startChild } from '@temporalio/workflow';
import type { RunResult } from '../../schema/result.js';
import type { Seen } from '../../schema/tool-output.js';
import { activities } from '../activities.js';
import { publish } from '../control/progress.js';
import { isIndexed } from '../control/status-attribute.js';
import * as legacy from '../legacy/lost-sub-agent.js';
import { isPatched } from '../legacy/patches.js';
import { type Funds, toFunds } from '../rules/budget/ceilings.js';
import { bookSubAgent, type Ledger, wholeBudget } from '../rules/budget/ledger.js';
import { type Allowance, release, reserve } from '../rules/budget/step-allowance.js';
import { notRun } from '../rules/calls/rules.js';
import type { Call } from '../rules/conversation/messages.js';
import { adoptPrivacy, inheritedPrivacy, type Privacy } from '../rules/run/privacy.js';
import { RUNNING_ATTRIBUTES, stateInput, workflowStartOptions } from '../rules/run/progress.js';
import {
  subAgentId,
  type ToolOutcome,
  WORKFLOW_TYPE,
  type WorkflowInput,
  type WorkflowResult,
} from '../rules/run/protocol.js';
import { addNotice, type RunState } from '../rules/run/state.js';
import { lostSubAgent, MAX_SUB_AGENTS, subAgentOutcome, subAgentState } from '../rules/run/sub-agent.js';
import { SURVEY_TYPE } from '../rules/survey/protocol.js';
import { idempotencyKey, mustYield, type Run, type SubAgent } from '../run.js';

type Research = (input: WorkflowInput) => Promise<WorkflowResult>;

/** By its id: a child's own handle reaches it no more once its parent was reset. It fails only if the child has just ended. */
export const signalChild = (workflowId: string, signal: string, ...args: unknown[]) =>
  getExternalWorkflowHandle(workflowId)
    .signal(signal, ...args)
    .catch(() => {});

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
    if (next && !ended) await signalChild(child.workflowId, next.signal, next.payload);
  }
  return result;
}

interface Ended {
  result?: RunResult;
  ledger: Ledger;
  privacy?: Privacy;
  seen?: Seen;
}

/** What a sub-agent that ended with no result had found, and the most that it can have spent. */
async function recover(run: Run, id: string, { budget }: RunState): Promise<Ended> {
  const result = await activities('read what a lost sub-agent had found', 5)
    .salvage(id)
    .catch(() => undefined);
  if (result?.ledger) return { result, ledger: result.ledger, privacy: result.privacy, seen: result.seen };
  if (result || !isPatched('steps-of-lost-sub-agents')) return { result, ledger: legacy.chargeFor(budget, result) };
  addNotice(run.state, lostSubAgent(id));
  return { ledger: wholeBudget(budget) };
}

/** Runs a sub-question as a child workflow, on a share of the budget. What it does not spend comes back. */
export async function delegate(run: Run, allowance: Allowance, call: Call): Promise<ToolOutcome> {
  if (!allowance.subAgentCalls.includes(call.id)) {
    return { error: `not run: at most ${MAX_SUB_AGENTS} sub-agents can run in one turn.`, passing: true };
  }
  const state = subAgentState({ id: run.id, key: idempotencyKey(run, call) }, run.state, call, allowance.subAgentShare);
  if (typeof state === 'string') return { error: state };
  const ended = await runChild(run, allowance, call, state, allowance.subAgentShare);
  if ('error' in ended) return ended;
  const { result, privacy, seen } = ended;
  return { ...subAgentOutcome(result, allowance.maxChars, seen), ...adoptPrivacy(run.state, call.id, privacy) };
}

/** Runs a sub-agent or a survey on its share, and books what it spent. */
export async function runChild(
  run: Run,
  allowance: Allowance,
  call: Call,
  state: RunState,
  share: Funds,
): Promise<Extract<ToolOutcome, { error: string }> | (Pick<Ended, 'privacy' | 'seen'> & { result: RunResult })> {
  await condition(() => !run.state.controls.paused || mustYield(run));
  if (mustYield(run)) return notRun(run.state);
  if (!reserve(allowance, share)) {
    return { error: "not run: this turn's other calls have taken the budget for it.", passing: true };
  }

  const workflowId = subAgentId(run.id, call.id);
  state.privacy = state.survey ? state.privacy : inheritedPrivacy(run.state);
  const subAgent: SubAgent = { outbox: [] };
  run.subAgents.set(call.id, subAgent);
  const child = await startChild<Research>(state.survey ? SURVEY_TYPE : WORKFLOW_TYPE, {
    ...workflowStartOptions(state),
    ...(isIndexed(run) && { typedSearchAttributes: RUNNING_ATTRIBUTES }),
    workflowId,
    parentClosePolicy: 'REQUEST_CANCEL',
    args: [{ ...stateInput(state), booked: run.booked }],
  }).catch(() => undefined);
  const finished = child && (await relaySignals(child, subAgent));
  run.subAgents.delete(call.id);
  if (!child) return { error: `not run: another run has the id ${workflowId}.`, passing: true };

  const { result, ledger, privacy, seen }: Ended = finished
    ? { ...finished.checkpoint, result: finished }
    : await recover(run, workflowId, state);
  bookSubAgent(run.state.ledger, ledger, state);
  allowance.subAgentMs = Math.max(allowance.subAgentMs, ledger.ms);
  release(allowance, share, toFunds(ledger));
  // One that was stopped and wrote no report has found the API failing.
  if (result?.status === 'stopped' && result.statements?.length === 0) run.hurried = run.state.controls.stop !== null;
  publish(run);
  if (!result) return { error: 'the sub-agent was lost.', passing: true };
  return { result, privacy, seen };
}
