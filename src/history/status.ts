import type { Client } from '@temporalio/client';
import type { Call } from '../core/conversation/messages.js';
import { openResult } from '../core/run/ending.js';
import { type Progress, SIGNALS, subAgentId, type WorkflowResult } from '../core/run/protocol.js';
import type { PendingApproval, RunResult, RunStatus } from '../core/run/result.js';
import { decisionIn } from '../core/run/signals.js';
import { describeRun } from './chain.js';
import type { Execution } from './events.js';
import { journalOf } from './journal.js';
import { isServed, retryingOf } from './liveness.js';
import { Rebuilder } from './rebuild.js';

export function publicResult({ checkpoint: _checkpoint, ...result }: WorkflowResult): RunResult {
  return result;
}

/** Reads one Temporal run. Signals count at once, though no worker may have taken them yet. */
async function scan(client: Client, execution: Execution) {
  const rebuilder = new Rebuilder(execution.workflowId);
  const seen = { decided: new Set<string>(), paused: false, stopping: false, startedAt: '' };
  let progress: Progress | undefined;
  let result: RunResult | undefined;
  for await (const entry of journalOf(client, execution)) {
    rebuilder.take(entry);
    if (entry.type === 'started') seen.startedAt = new Date(entry.at).toISOString();
    if (entry.type === 'state') seen.paused ||= entry.state.controls.paused;
    if (entry.type === 'progress') progress = entry.progress;
    if (entry.type === 'ended') result = publicResult(entry.result);
    if (entry.type === 'aborted') result = rebuilder.abort(entry.verdict);
    if (entry.type !== 'signal') continue;
    const { name, payload } = entry;
    if (name === SIGNALS.pause || name === SIGNALS.resume) seen.paused = name === SIGNALS.pause;
    if (name === SIGNALS.resume && progress && !progress.approvals?.length) progress.status = 'running';
    if (name === SIGNALS.wrapUp || name === SIGNALS.cancel) seen.stopping = true;
    if (name !== SIGNALS.approve && name !== SIGNALS.deny) continue;
    const waiting = progress?.approvals?.filter((call) => !seen.decided.has(call)) ?? [];
    const { call = '' } = decisionIn(payload, waiting);
    if (waiting.includes(call)) seen.decided.add(call);
  }
  return { rebuilder, progress, result, ...seen };
}

/** The calls behind approval ids. A sub-agent's are in its own history. */
export async function approvalsOf(
  client: Client,
  id: string,
  ids: string[],
  calls: Pick<Call, 'id' | 'tool' | 'args'>[],
) {
  const own = calls
    .filter((call) => ids.includes(call.id))
    .map(({ id, tool, args }): PendingApproval => ({ id, tool, args }));
  const delegations = new Set(ids.flatMap((call) => (call.includes('/') ? call.split('/', 1) : [])));
  for (const call of delegations) {
    const { approvals } = await readExecution(client, { workflowId: subAgentId(id, call) });
    own.push(
      ...approvals.map((below) => ({ ...below, id: `${call}/${below.id}` })).filter((below) => ids.includes(below.id)),
    );
  }
  return own;
}

async function readExecution(client: Client, execution: Execution) {
  const { rebuilder, progress, result, decided, paused, stopping, startedAt } = await scan(client, execution);
  const id = execution.workflowId;
  const calls = result ? [] : rebuilder.catchUp();
  const { state } = rebuilder;
  const ids = result || stopping ? [] : (progress?.approvals ?? []).filter((call) => !decided.has(call));
  const approvals: PendingApproval[] = await approvalsOf(client, id, ids, calls);
  const extras = {
    startedAt: state?.startedAt ?? startedAt,
    lastStep: state?.ledger.steps ?? 0,
    lastAction: progress?.action ?? null,
    approvals,
  };
  if (result) return { ...result, ...extras };

  const base = { ...(state ? openResult(id, state) : rebuilder.beforeStart()), ...extras };
  if (paused && !stopping)
    return { ...base, status: 'paused', reason: 'resume', detail: 'The run is paused.' } as const;
  const waits = progress?.status === 'waiting' && !stopping && (progress.reason !== 'approval' || approvals.length > 0);
  return waits
    ? ({ ...base, status: 'waiting', reason: progress.reason ?? null, detail: progress.detail ?? null } as const)
    : base;
}

/** Where a run stands, from its history. With `probe`, it also finds out whether a worker serves it. */
export async function readStatus(client: Client, id: string, { probe = false } = {}): Promise<RunStatus> {
  const description = await describeRun(client, id);
  const open = description.status.name === 'RUNNING';
  const [status, served] = await Promise.all([
    readExecution(client, { workflowId: id, runId: description.runId }),
    open && probe ? isServed(client, description) : null,
  ]);
  return { ...status, taskQueue: description.taskQueue, served, retrying: retryingOf(description) };
}
