// The state at a point of one Temporal run, rebuilt from its first state and the checkpoints since.

import { book, NO_SPEND, type Spend, totalsOf } from '../core/budget/ledger.js';
import { DEFAULT_MODEL } from '../core/budget/models.js';
import { append, sourcesOf, takeDelta } from '../core/conversation/conversation.js';
import { type Block, blocksOf, type Call, type Message } from '../core/conversation/messages.js';
import { keepReply, takeReply } from '../core/conversation/reply.js';
import { runAnswerCheck } from '../core/run/checks.js';
import { askedOf, closedResult, salvage } from '../core/run/ending.js';
import { PRESETS, type RunInput } from '../core/run/options.js';
import type { Checkpoint, ModelOutcome, ModelRequest, ToolOutcome } from '../core/run/protocol.js';
import type { RunResult } from '../core/run/result.js';
import { budgetOf } from '../core/run/setup.js';
import { type RunState, steer, type Verdict } from '../core/run/state.js';
import { observe, recordResults } from '../core/tools/observation.js';
import { OUTCOME_UNKNOWN } from '../core/tools/rules.js';
import type { Entry } from './journal.js';

/** Where a run stands before a worker has given it a state. Its input has not been checked yet. */
function unprepared(id: string, raw: unknown): RunResult {
  const input: Partial<RunInput> = Object(raw);
  const { maxSteps, maxUsd, maxTokens } = input;
  const preset = PRESETS.find((name) => name === input.preset);
  const maxTime = ['string', 'number'].includes(typeof input.maxTime) ? input.maxTime : undefined;
  return {
    id,
    question: String(input.question ?? ''),
    followUps: [],
    model: String(input.model ?? DEFAULT_MODEL),
    status: 'running',
    reason: null,
    detail: null,
    answer: null,
    rawAnswer: null,
    ...totalsOf({ ...NO_SPEND, steps: 0, subAgentSteps: 0 }),
    citations: [],
    budget: budgetOf({ preset, maxSteps, maxUsd, maxTokens, maxTime }),
    notices: [],
  };
}

export class Rebuilder {
  /** As of the last checkpoint. Absent until the run's first activity has ended. */
  state: RunState | undefined;
  private input: unknown;
  /** Blocks that the first state has, and that the first checkpoint repeats. */
  private repeated = 0;
  /** What has happened since the last checkpoint. */
  private since: { request?: ModelRequest; outcome?: ModelOutcome; tools: Map<string, ToolOutcome> } = {
    tools: new Map(),
  };

  constructor(private readonly id: string) {}

  take(entry: Entry): void {
    if (entry.type === 'started') this.input = entry.input;
    if (entry.type === 'state') {
      this.state = structuredClone(entry.state);
      const { messages, recorded } = entry.state.conversation;
      this.repeated = messages.slice(recorded).flatMap((message) => message.content).length;
    }
    if (entry.type === 'checkpoint') this.apply(entry.checkpoint, entry.request);
    if (entry.type === 'model') this.since.outcome = entry.outcome;
    if (entry.type === 'tool') this.since.tools.set(entry.call, entry.outcome);
  }

  /** `keep` can leave out blocks, for a fork that takes a step's results but not what was said after them. */
  apply(
    { added, ledger }: Pick<Checkpoint, 'added' | 'ledger'>,
    request?: ModelRequest,
    keep = (_block: Block) => true,
  ): void {
    const { state, since } = this;
    if (!state) return;
    const replySpend = since.request?.kind === 'step' ? since.outcome?.spend : undefined;
    for (const { role, content } of added) {
      const skipped = Math.min(this.repeated, content.length);
      this.repeated -= skipped;
      const blocks = content.slice(skipped).filter(keep);
      if (blocks.length > 0) absorb(state, { role, content: blocks }, replySpend);
    }
    takeDelta(state.conversation);
    state.ledger = { ...ledger };
    this.since = { request, tools: new Map() };
  }

  /** Takes in what came after the last checkpoint. Returns the calls of the reply among it. */
  catchUp(): Call[] {
    const { state, since } = this;
    const { request, outcome } = since;
    if (!state || !request || !outcome) return [];
    book(state.ledger, outcome.spend);
    for (const { spend } of since.tools.values()) book(state.ledger, { ...spend, ms: 0 });
    const turn = outcome.kind === 'reply' && request.kind === 'step' && takeReply(state, outcome, request.plan);
    return turn && turn.kind === 'calls' ? turn.calls : [];
  }

  /** Settles a run that was closed from outside, and builds the result that it never gave. */
  abort(verdict: Verdict): RunResult {
    const { state, since } = this;
    if (!state) return { ...this.beforeStart(), ...verdict, answer: verdict.detail, rawAnswer: verdict.detail };
    if (since.request && !since.outcome) book(state.ledger, since.request.plan.worst);
    const unknown: ToolOutcome = { error: OUTCOME_UNKNOWN, passing: true };
    const done = this.catchUp().map((call) => ({ call, outcome: since.tools.get(call.id) ?? unknown }));
    if (done.length > 0) observe(state, done);
    const check = salvage(state, verdict);
    const material = { sources: sourcesOf(state.conversation), evidence: state.evidence, asked: askedOf(state) };
    return closedResult(this.id, state, { ...verdict, rawAnswer: check.text, ...runAnswerCheck(check, material) });
  }

  beforeStart(): RunResult {
    return unprepared(this.id, this.input);
  }
}

/** Does to the state what the workflow did when it added this message. */
function absorb(state: RunState, { role, content }: Message, replySpend: Spend | undefined): void {
  if (role === 'assistant') {
    keepReply(state, content, replySpend ?? NO_SPEND);
    return;
  }
  const results = blocksOf(content, 'tool_result');
  if (results.length > 0) recordResults(state, results);
  for (const block of content) {
    if (block.type === 'text' && block.meta === 'steering') steer(state, block.text);
    else append(state.conversation, 'user', [block]);
  }
}
