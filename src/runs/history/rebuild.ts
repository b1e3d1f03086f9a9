// The state at a point of one Temporal run, rebuilt from its first state and the checkpoints since. History has the
// messages as they were, and each is added by the function that the workflow added it with.

import type { Client } from '@temporalio/client';
import { DoggedError } from '../../schema/errors.js';
import { NO_SPEND, type Spend } from '../../workflows/rules/budget/ledger.js';
import { recordResults } from '../../workflows/rules/calls/observation.js';
import { helperReserve } from '../../workflows/rules/calls/rules.js';
import { append, takeDelta } from '../../workflows/rules/conversation/conversation.js';
import { type Block, blocksOf, type Message } from '../../workflows/rules/conversation/messages.js';
import { keepReply } from '../../workflows/rules/conversation/reply.js';
import type { Destination } from '../../workflows/rules/run/privacy.js';
import {
  type Checkpoint,
  type ModelOutcome,
  type ModelRequest,
  SIGNALS,
  type ToolOutcome,
} from '../../workflows/rules/run/protocol.js';
import { decisionIn, receiveSteering } from '../../workflows/rules/run/signals.js';
import { type RunState, steer } from '../../workflows/rules/run/state.js';
import { SurveyFold } from '../surveys/fold.js';
import { readChain } from './chain.js';
import { type Entry, journalOf } from './journal.js';

export type SubAgentRecord = Omit<Extract<Entry, { type: 'sub-agent' }>, 'type'>;

/** What has happened since the last checkpoint, and so is not in the state yet. */
export class Pending {
  outcome?: ModelOutcome;
  /** By call id. */
  readonly results = new Map<string, ToolOutcome>();
  readonly toolSpend: Partial<Spend>[] = [];
  /** The most that each paid call with no result yet can cost. */
  readonly reserved = new Map<string, Spend>();
  /** By workflow id. */
  readonly subAgents = new Map<string, SubAgentRecord>();
  /** The calls that a worker has been given, and has not handed back for approval. */
  readonly begun = new Set<string>();
  /** Where each call that was held for the run's privacy would have sent text. */
  readonly held = new Map<string, Destination>();
  /** The reason for each denial. */
  readonly denied = new Map<string, string>();
  /** The calls that wait for approval. */
  private waiting: string[] = [];

  constructor(readonly request?: ModelRequest) {}

  take(entry: Entry): void {
    if (entry.type === 'model') this.outcome = entry.outcome;
    if (entry.type === 'progress') this.waiting = entry.progress.approvals ?? [];
    if (entry.type === 'signal' && (entry.name === SIGNALS.approve || entry.name === SIGNALS.deny)) {
      const { call = '', reason } = decisionIn(entry.payload, this.waiting);
      if (entry.name === SIGNALS.deny && this.waiting.includes(call)) this.denied.set(call, reason);
      this.waiting = this.waiting.filter((other) => other !== call);
    }
    if (entry.type === 'call') {
      this.begun.add(entry.call);
      if (entry.helper) this.reserved.set(entry.call, helperReserve(entry.helper));
    }
    if (entry.type === 'held') {
      this.begun.delete(entry.call);
      this.reserved.delete(entry.call);
      if (entry.destination) this.held.set(entry.call, entry.destination);
    }
    if (entry.type === 'sub-agent')
      this.subAgents.set(entry.workflowId, { ...this.subAgents.get(entry.workflowId), ...entry });
    if (entry.type !== 'tool') return;
    this.reserved.delete(entry.call);
    this.results.set(entry.call, entry.outcome);
    this.toolSpend.push({ ...(entry.outcome.spend ?? NO_SPEND), ms: 0 });
  }
}

export class Rebuilder {
  /** As of the last checkpoint, with the steering that has come since. Absent until the first activity has ended. */
  state: RunState | undefined;
  pending = new Pending();
  readonly survey = new SurveyFold();
  /** Steering that came before there was a state to hold it. */
  private readonly early: unknown[] = [];
  /** Blocks that the first state has, and that the first checkpoint repeats. */
  private repeated = 0;

  take(entry: Entry): void {
    if (entry.type === 'state') {
      this.state = structuredClone(entry.state);
      const { messages, recorded } = entry.state.conversation;
      this.repeated = messages.slice(recorded).flatMap((message) => message.content).length;
    }
    if (entry.type === 'signal' && entry.name === SIGNALS.steer && entry.payload !== false)
      this.early.push(entry.payload);
    const { state } = this;
    if (state) for (const payload of this.early.splice(0)) receiveSteering(state, payload);
    this.survey.take(state, entry);
    if (entry.type === 'checkpoint') this.apply(entry.checkpoint, entry.request);
    else this.pending.take(entry);
  }

  /** `keep` can leave out blocks, for a fork that takes a step's results but not what was said after them. */
  apply({ added, ledger, notices, privacy }: Checkpoint, request?: ModelRequest, keep = (_block: Block) => true): void {
    const { state, pending } = this;
    if (!state) return;
    const reply = pending.request?.kind === 'step' ? pending.outcome : undefined;
    for (const { role, content } of added) {
      const skipped = Math.min(this.repeated, content.length);
      this.repeated -= skipped;
      const blocks = content.slice(skipped).filter(keep);
      if (blocks.length > 0) addMessage(state, { role, content: blocks }, reply);
    }
    takeDelta(state.conversation);
    state.ledger = { ...ledger };
    state.notices = notices ?? state.notices;
    if (privacy) state.privacy = privacy;
    this.pending = new Pending(request);
  }
}

function addMessage(state: RunState, { role, content }: Message, reply: ModelOutcome | undefined): void {
  if (role === 'assistant') {
    keepReply(state, content, reply);
    return;
  }
  const results = blocksOf(content, 'tool_result');
  if (results.length > 0) {
    recordResults(state, results);
    append(state.conversation, 'user', results);
  }
  for (const block of blocksOf(content, 'text')) {
    if (block.meta !== 'steering') {
      append(state.conversation, 'user', [block]);
      continue;
    }
    const { inbox } = state.controls;
    if (inbox.includes(block.text)) inbox.splice(inbox.indexOf(block.text), 1);
    steer(state, block.text);
  }
}

const belongsToStep = (block: Block) => block.type !== 'text' || block.meta === undefined || block.meta === 'notice';

/** What `fork` starts from: the state once a step's results are in, before anything else was said. Step 0 is the start. */
export async function stateAfter(client: Client, id: string, step: number): Promise<RunState> {
  const [link, ...later] = await readChain(client, id, step);
  if (!link || (link.steps >= step && link.afterGap) || link.steps > step) {
    throw new DoggedError(
      'wrong_state',
      `Run "${id}" holds no history before step ${(link?.steps ?? 0) + 1}. Fork at a later step.`,
    );
  }
  const rebuilder = new Rebuilder();
  for await (const entry of journalOf(client, link)) {
    const { state } = rebuilder;
    if (state && entry.type === 'checkpoint' && entry.checkpoint.ledger.steps >= step) {
      rebuilder.apply(entry.checkpoint, undefined, belongsToStep);
      return state;
    }
    rebuilder.take(entry);
  }
  // A run that continues as new straight after a step carries that step's results in its next input.
  for await (const entry of later[0]?.steps === step ? journalOf(client, later[0]) : []) {
    if (entry.type === 'state') return entry.state;
  }
  if (!rebuilder.state) throw new DoggedError('wrong_state', `Run "${id}" has not begun, so there is nothing to fork.`);
  // It has yet to make its first model call.
  if (step === 0) return rebuilder.state;
  const last = rebuilder.state.ledger.steps;
  throw new DoggedError('wrong_state', `Run "${id}" has not finished step ${step}. Its last finished step is ${last}.`);
}
