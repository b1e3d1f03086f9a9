import type { Client } from '@temporalio/client';
import { isOpen } from '../../schema/names.js';
import type { PendingApproval, PendingOrder, RunStatus } from '../../schema/result.js';
import { blocksOf, type Call, callsOf } from '../../workflows/rules/conversation/messages.js';
import { describeCalls } from '../../workflows/rules/run/progress.js';
import { type Progress, SIGNALS, subAgentId } from '../../workflows/rules/run/protocol.js';
import { decisionIn, textField } from '../../workflows/rules/run/signals.js';
import type { Controls, RunState } from '../../workflows/rules/run/state.js';
import { describeSurvey } from '../../workflows/rules/survey/tally.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { describeRun, findLatestRun } from './chain.js';
import { type Execution, unlessNotFound } from './events.js';
import type { Entry } from './journal.js';
import { isServed, retryReason } from './liveness.js';
import { readExecution } from './reading.js';

/** What a run last showed of itself, and the orders since. They count at once, though no worker may have taken them. */
class Orders {
  startedAt = '';
  progress: Progress | undefined;
  action: string | undefined;
  paused = false;
  stopping: Controls['stop'] = null;
  /** The model calls that were lost since the last reply. */
  lost: string[] = [];
  private readonly decided = new Map<string, PendingOrder>();
  /** The run's own calls of this step. The model hears of a denial with the step's other results. */
  private denied: string[] = [];
  /** Steering by its key, for a run that has no state yet. */
  private readonly early = new Map<unknown, string>();
  /** What a round or a fork began with, until the model has it. */
  private unread: string[] = [];

  take(entry: Entry): void {
    if (entry.type === 'started') this.startedAt = new Date(entry.at).toISOString();
    if (entry.type === 'state') this.takeState(entry.state);
    if (entry.type === 'checkpoint') [this.unread, this.denied] = [[], []];
    if (entry.type === 'model' && !entry.request.probe) {
      const { outcome } = entry;
      if (outcome.kind === 'reply') this.lost = [];
      if (outcome.kind === 'lost' && outcome.spend.usd + outcome.spend.input > 0) this.lost.push(outcome.detail);
    }
    if (entry.type === 'progress') [this.progress, this.action] = [entry.progress, entry.progress.action];
    // The memo is not written at every step.
    if (entry.type === 'model' && entry.outcome.kind === 'reply' && entry.request.kind === 'step')
      this.action = describeCalls(callsOf(entry.outcome.content, 0)) ?? 'answered';
    if (entry.type === 'signal') this.takeSignal(entry.name, entry.payload);
  }

  /** The ids of the calls that wait for approval. */
  get waiting(): string[] {
    return this.stopping ? [] : (this.progress?.approvals ?? []).filter((call) => !this.decided.has(call));
  }

  pending(state: RunState | undefined): PendingOrder[] {
    const steering = state ? [...this.unread, ...state.controls.inbox] : [...this.early.values()];
    return [
      ...(this.stopping
        ? [{ order: this.stopping }]
        : [...new Set([...this.denied, ...(this.progress?.approvals ?? [])])].flatMap(
            (call) => this.decided.get(call) ?? [],
          )),
      ...steering.map((text) => ({ order: 'steer' as const, text })),
    ];
  }

  private takeState({ controls, conversation: { messages, recorded } }: RunState): void {
    this.paused ||= controls.paused;
    this.stopping ??= controls.stop;
    const unsent = messages.slice(recorded).flatMap(({ content }) => blocksOf(content, 'text'));
    this.unread = unsent.flatMap(({ meta, text }) => (meta === 'steering' ? text : []));
  }

  private takeSignal(name: string, payload: unknown): void {
    const { progress } = this;
    const stops = name === SIGNALS.wrapUp || name === SIGNALS.cancel;
    if (stops && this.stopping !== 'cancel') this.stopping = name;
    const text = name === SIGNALS.steer && textField(payload, 'text');
    if (text) this.early.set(Object(payload).orderKey ?? this.early.size, text);
    if (name === SIGNALS.pause || name === SIGNALS.resume) this.paused = name === SIGNALS.pause;
    if (progress && (stops || (name === SIGNALS.resume && !progress.approvals?.length))) progress.status = 'running';
    if (name !== SIGNALS.approve && name !== SIGNALS.deny) return;
    const { call = '', reason } = decisionIn(payload, this.waiting);
    if (!this.waiting.includes(call)) return;
    this.decided.set(call, { order: name, call, text: reason || undefined });
    if (name === SIGNALS.deny && !call.includes('/')) this.denied.push(call);
  }
}

/** The calls behind approval ids. A sub-agent's are in its own history, unless that is gone. */
export async function readApprovals(
  client: Client,
  id: string,
  ids: string[],
  calls: Pick<Call, 'id' | 'tool' | 'args'>[],
  held: Progress['held'],
) {
  const own = calls
    .filter((call) => ids.includes(call.id))
    .map(({ id, tool, args }): PendingApproval => ({ id, tool, args, ...held?.[id] }));
  const delegations = new Set(ids.flatMap((call) => (call.includes('/') ? call.split('/', 1) : [])));
  for (const call of delegations) {
    const below = await findLatestRun(client, { workflowId: subAgentId(id, call) })
      .then((execution) => statusOf(client, execution))
      .catch(unlessNotFound);
    const named = (below?.approvals ?? []).map((approval) => ({ ...approval, id: `${call}/${approval.id}` }));
    own.push(...named.filter((approval) => ids.includes(approval.id)));
  }
  return own;
}

const STOPPING = { cancel: 'The run is being cancelled.', 'wrap-up': 'The run is wrapping up.' };

function describeLosses(lost: string[]): string | null {
  const calls = `${plural(lost.length, 'call')} to the model ${lost.length === 1 ? 'was' : 'were'} lost`;
  return lost.length > 0
    ? `${calls}, and may have been billed (${oneLine(lost.at(-1) ?? '', 300).replace(/\.$/, '')})`
    : null;
}

export async function statusOf(client: Client, execution: Execution) {
  const orders = new Orders();
  const { state, result, calls, retrying } = await readExecution(client, execution, {
    onEntry: (entry) => orders.take(entry),
  });
  const { progress } = orders;
  const open = isOpen(result.status);
  const approvals: PendingApproval[] = open
    ? await readApprovals(client, execution.workflowId, orders.waiting, calls, progress?.held)
    : [];
  const base = {
    ...result,
    startedAt: state?.startedAt ?? orders.startedAt,
    lastStep: state?.ledger.steps ?? 0,
    lastAction: (result.survey ? describeSurvey(result.survey.progress, open) : orders.action) ?? null,
    approvals,
    orders: open ? orders.pending(state) : [],
    round: state?.round ?? 1,
    retrying: open && !orders.stopping ? (retrying ?? describeLosses(orders.lost)) : null,
  };
  if (!open) return base;
  if (orders.stopping) return { ...base, reason: orders.stopping, detail: STOPPING[orders.stopping] };
  if (orders.paused) return { ...base, status: 'paused', reason: 'resume', detail: 'The run is paused.' } as const;
  return progress?.status === 'waiting' && (progress.reason !== 'approval' || approvals.length > 0)
    ? ({
        ...base,
        retrying: null,
        status: 'waiting',
        reason: progress.reason ?? null,
        detail: progress.detail ?? null,
      } as const)
    : base;
}

/** Where a run stands, from its history. With `probe`, it also finds out whether a worker serves it. */
export async function readStatus(client: Client, id: string, { probe = false } = {}): Promise<RunStatus> {
  const description = await describeRun(client, id);
  const open = description.status.name === 'RUNNING';
  const [status, served] = await Promise.all([
    statusOf(client, { workflowId: id, runId: description.runId }),
    open && probe ? isServed(client, description) : null,
  ]);
  return { ...status, taskQueue: description.taskQueue, served, retrying: retryReason(description) ?? status.retrying };
}
