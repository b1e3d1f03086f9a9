// Where one Temporal run stands, with all that it can have spent: its own calls, its sub-agents, and what resets abandoned.

import type { Client } from '@temporalio/client';
import { DEFAULT_MODEL } from '../../models/catalog.js';
import { PRESETS } from '../../schema/names.js';
import type { RunInput } from '../../schema/options.js';
import type { RunResult } from '../../schema/result.js';
import { columnsSchema } from '../../schema/survey.js';
import { tagsSchema } from '../../schema/tags.js';
import type { Seen } from '../../schema/tool-output.js';
import { book, bookSubAgent, NO_SPEND, raiseTo, totalsOf, wholeBudget } from '../../workflows/rules/budget/ledger.js';
import { planAllowance } from '../../workflows/rules/budget/step-allowance.js';
import { observe } from '../../workflows/rules/calls/observation.js';
import { denial, OUTCOME_UNKNOWN } from '../../workflows/rules/calls/rules.js';
import { sourcesOf } from '../../workflows/rules/conversation/conversation.js';
import type { Call } from '../../workflows/rules/conversation/messages.js';
import { takeReply } from '../../workflows/rules/conversation/reply.js';
import { closedResult, LATE_STEERING, openResult, salvage, userTexts } from '../../workflows/rules/run/ending.js';
import { adoptPrivacy, type Privacy, withhold } from '../../workflows/rules/run/privacy.js';
import { SIGNALS, subAgentId, type ToolOutcome, type WorkflowResult } from '../../workflows/rules/run/protocol.js';
import { restoreSteering, textField } from '../../workflows/rules/run/signals.js';
import { addNotice, type RunState, takeSteering, type Verdict } from '../../workflows/rules/run/state.js';
import { lostSubAgent, subAgentOutcome } from '../../workflows/rules/run/sub-agent.js';
import { isSurvey, noCounts, surveySummary, surveyTitle, withTally } from '../../workflows/rules/survey/tally.js';
import { oneLine } from '../../workflows/rules/text.js';
import { requestedBudget } from '../setup/first-state.js';
import { abandonedBy, findLatestRun, type Reset } from './chain.js';
import { type Execution, unlessNotFound } from './events.js';
import { type Entry, journalOf } from './journal.js';
import { costOfLastCall } from './liveness.js';
import { type Pending, Rebuilder, type SubAgentRecord } from './rebuild.js';

export interface Reading {
  /** Absent until the run's first activity has ended. */
  state?: RunState;
  /** For an open run, where it stands. */
  result: RunResult;
  /** The calls of the step under way. */
  calls: Call[];
  /** The runs behind this reading that can still spend, itself included. */
  running: Execution[];
  /** Why a survey's calls are being tried again. */
  retrying?: string;
  /** The Temporal run that this one continued as. */
  next?: string;
}

interface ReadingOptions {
  /** Counts calls in flight at their worst, as for a run that was closed from outside. */
  final?: boolean;
  /** It is itself abandoned work, and the others are read beside it. */
  abandoned?: boolean;
  onEntry?(entry: Entry): void;
}

export function publicResult({ checkpoint: _checkpoint, ...result }: WorkflowResult): RunResult {
  return result;
}

export async function readExecution(
  client: Client,
  execution: Execution,
  options: ReadingOptions = {},
): Promise<Reading> {
  const { workflowId: id } = execution;
  const rebuilder = new Rebuilder();
  const last: { [Type in Entry['type']]?: Extract<Entry, { type: Type }> } = {};
  for await (const entry of journalOf(client, execution)) {
    rebuilder.take(entry);
    options.onEntry?.(entry);
    Object.assign(last, { [entry.type]: entry });
  }
  const { state, pending } = rebuilder;
  const { ended, aborted, continued, reset } = last;
  const running = ended || aborted || continued ? [] : [execution];
  if (!state) return { result: unprepared(id, last.started?.input, aborted?.verdict), calls: [], running };

  if (continued) return { state, result: openResult(id, state), calls: [], running, next: continued.next };

  const final = options.final || aborted !== undefined;
  if (final && pending.request && !pending.outcome) {
    book(state.ledger, aborted ? await costOfLastCall(client, execution, pending.request) : pending.request.plan.worst);
  }
  const calls = catchUp(state, pending, final);
  if (final) running.push(...(await rebuilder.survey.closeShard(client, state)));
  const found = new Map<string, { result: RunResult; privacy?: Privacy; seen?: Seen }>();
  for (const record of pending.subAgents.values()) {
    const below = await readSubAgent(client, state, record, final);
    if (below) found.set(record.workflowId, below);
    running.push(...(below?.running ?? []));
  }
  const abandoned = reset && !options.abandoned ? await takeAbandoned(client, execution, reset, state) : undefined;
  running.push(...(abandoned?.running ?? []));
  const notices = abandoned?.notices ?? [];
  for (const notice of notices) addNotice(state, notice);

  const base = { state, running };
  if (ended) {
    const result = { ...publicResult(ended.result), ...totalsOf(state.ledger) };
    if (state.controls.inbox.length > 0) notices.push(LATE_STEERING);
    result.notices = [...new Set([...result.notices, ...notices])];
    takeSteering(state);
    return { ...base, calls: [], result };
  }
  const { tally } = rebuilder.survey;
  if (!aborted) return { ...base, calls, result: openResult(id, withTally(state, tally)), retrying: tally?.retrying };
  const outcomeOf = (call: Call): ToolOutcome => {
    const child = subAgentId(id, call.id);
    const below = found.get(child);
    const mark = adoptPrivacy(state, call.id, below?.privacy);
    if (below?.result.answer)
      return { ...subAgentOutcome(below.result, planAllowance(state, calls).maxChars, below.seen), ...mark };
    const wasBegun = pending.begun.has(call.id) || pending.subAgents.has(child);
    // A run of a release before 0.3 keeps the state that it was always read with.
    if (!wasBegun && state.privacy) return neverBegun(state, pending, call);
    return pending.results.get(call.id) ?? { error: OUTCOME_UNKNOWN, passing: true };
  };
  if (calls.length > 0)
    observe(
      state,
      calls.map((call) => ({ call, outcome: outcomeOf(call) })),
    );
  return { ...base, calls: [], result: await resultOfAborted(id, state, aborted.verdict) };
}

/** The outcome of a call that no worker had begun when its run was closed from outside. */
function neverBegun(state: RunState, { held, denied }: Pending, call: Call): ToolOutcome {
  const destination = held.get(call.id);
  if (destination) withhold(state, call, destination, denied.has(call.id));
  if (denied.has(call.id)) return denial(denied.get(call.id));
  return { error: 'not run: the run ended before this call began.', passing: true };
}

/** Reads a run, and on through each continue-as-new. A ledger is carried along, so the last reading has it all. */
export async function readToEnd(client: Client, execution: Execution, options?: ReadingOptions): Promise<Reading> {
  const reading = await readExecution(client, execution, options);
  return reading.next ? readToEnd(client, { ...execution, runId: reading.next }, options) : reading;
}

/** Takes in the spending and the steering of the branches that a reset abandoned. Returns what still runs in them, and which rounds are gone. */
async function takeAbandoned(client: Client, execution: Execution, reset: Reset, state: RunState) {
  const running: Execution[] = [];
  const steering: string[] = [];
  const notices: string[] = [];
  // Temporal applies the base's signals again, unless the operator says not to. It drops those of other branches.
  const decided = new Set<string | undefined>();
  function noteSignal(entry: Entry): void {
    if (entry.type === 'signal' && entry.name === SIGNALS.steer) decided.add(textField(entry.payload, 'text'));
  }
  for (const branch of await abandonedBy(client, execution, reset)) {
    const options = { final: true, abandoned: true, onEntry: branch.runId === reset.base ? noteSignal : undefined };
    const other = await readToEnd(client, branch, options).catch(unlessNotFound);
    running.push(...(other?.running ?? []).filter(({ workflowId }) => workflowId !== execution.workflowId));
    if (!other?.state) continue;
    const { ledger, followUps, controls, round } = other.state;
    if (round > state.round) {
      const asked = followUps.filter((text) => !state.followUps.includes(text)).at(-1);
      notices.push(
        `A reset in Temporal dropped round ${round}${asked ? ` ("${oneLine(asked, 80)}")` : ''} from this run. Its result is in Temporal, under the run id ${branch.runId}.`,
      );
    }
    raiseTo(state.ledger, ledger);
    steering.push(...[...other.state.steering, ...controls.inbox].filter((text) => !followUps.includes(text)));
  }
  restoreSteering(
    state,
    steering.filter((text) => !decided.has(text)),
  );
  return { running, notices };
}

/** Takes in what came after the last checkpoint. Returns the calls of the reply among it. */
function catchUp(state: RunState, { request, outcome, toolSpend, reserved }: Pending, final: boolean): Call[] {
  if (!request || !outcome) return [];
  for (const spend of [outcome.spend, ...toolSpend, ...(final ? reserved.values() : [])]) book(state.ledger, spend);
  if (outcome.kind !== 'reply' || request.kind !== 'step') return [];
  const turn = takeReply(state, outcome, request.plan);
  return turn.kind === 'calls' ? turn.calls : [];
}

/** Books a sub-agent that its parent has yet to book. */
async function readSubAgent(client: Client, parent: RunState, record: SubAgentRecord, final: boolean) {
  const { workflowId, runId, result, budget, refused } = record;
  if (refused) return undefined;
  if (result) {
    bookSubAgent(parent.ledger, result.checkpoint.ledger, result);
    return {
      result: publicResult(result),
      running: [],
      privacy: result.checkpoint.privacy,
      seen: result.checkpoint.seen,
    };
  }
  const reading = await findLatestRun(client, { workflowId, runId })
    .then((execution) => readToEnd(client, execution, { final }))
    .catch(unlessNotFound);
  if (reading?.state) bookSubAgent(parent.ledger, reading.state.ledger, reading.state);
  if (!reading && runId && budget) {
    bookSubAgent(parent.ledger, wholeBudget(budget));
    addNotice(parent, lostSubAgent(workflowId));
  }
  return reading && { ...reading, privacy: reading.state?.privacy, seen: reading.state?.seen };
}

/** The result that a run which was closed from outside never gave. */
async function resultOfAborted(id: string, state: RunState, verdict: Verdict): Promise<RunResult> {
  if (isSurvey(state)) {
    const answer = surveySummary(state.survey);
    return closedResult(id, state, { ...verdict, answer, rawAnswer: answer, citations: [], notices: [] });
  }
  const { runAnswerCheck } = await import('../../evidence/run-checks.js');
  if (state.controls.inbox.length > 0) addNotice(state, LATE_STEERING);
  takeSteering(state);
  const check = salvage(state, verdict);
  const material = { sources: sourcesOf(state.conversation), evidence: state.evidence, asked: userTexts(state) };
  return closedResult(id, state, { ...verdict, rawAnswer: check.text, ...runAnswerCheck(check, material) });
}

/** Where a run stands before a worker has given it a state. Its input has not been checked yet. */
function unprepared(id: string, raw: unknown, verdict: Verdict | undefined): RunResult {
  const input: Partial<RunInput> = Object(raw);
  const { maxSteps, maxUsd, maxTokens } = input;
  const preset = PRESETS.find((name) => name === input.preset);
  const maxTime = ['string', 'number'].includes(typeof input.maxTime) ? input.maxTime : undefined;
  const { columns, files, rows } = Object(raw);
  const survey = columns && {
    columns: columnsSchema.safeParse(columns).data ?? [],
    source: { files, rows },
    progress: { items: 0, ...noCounts() },
  };
  return {
    id,
    question: survey ? surveyTitle(Object(raw)) : String(input.question ?? ''),
    followUps: [],
    model: String(input.model ?? DEFAULT_MODEL),
    status: 'running',
    reason: null,
    detail: null,
    answer: null,
    rawAnswer: null,
    ...totalsOf({ ...NO_SPEND, steps: 0, subAgentSteps: 0 }),
    citations: [],
    budget: requestedBudget({ preset, maxSteps, maxUsd, maxTokens, maxTime }),
    notices: [],
    ...(survey && { survey }),
    ...(input.tags && tagsSchema.safeParse(input.tags).success && { tags: input.tags }),
    ...(verdict && { ...verdict, answer: verdict.detail, rawAnswer: verdict.detail }),
  };
}
