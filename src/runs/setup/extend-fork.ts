// The two ways to go on from a stored state: `extend` and `fork`.

import { entryFor, providerOf } from '../../models/catalog.js';
import { DoggedError } from '../../schema/errors.js';
import { durationSeconds } from '../../schema/fields.js';
import type { ClosedStatus } from '../../schema/names.js';
import type { BudgetOptions, ExtendOptions } from '../../schema/options.js';
import type { Budget } from '../../schema/result.js';
import { amountToAdd, planCall, reserveForReview } from '../../workflows/rules/budget/ceilings.js';
import { totalsOf } from '../../workflows/rules/budget/ledger.js';
import { likelyInput } from '../../workflows/rules/conversation/context.js';
import { type Conversation, takeDelta, tell } from '../../workflows/rules/conversation/conversation.js';
import { type Block, inputObject } from '../../workflows/rules/conversation/messages.js';
import { describeBudget, STOP_LIFTED } from '../../workflows/rules/conversation/prompts.js';
import { fingerprint } from '../../workflows/rules/fingerprint.js';
import { formatUsd } from '../../workflows/rules/format.js';
import { reopenPrivacy } from '../../workflows/rules/run/privacy.js';
import { budgetUse } from '../../workflows/rules/run/progress.js';
import { childSpan, newControls, noTrouble, type RunState, steer } from '../../workflows/rules/run/state.js';
import { jsonBytes, lastWithin, plural } from '../../workflows/rules/text.js';
import { checkPriced } from './first-state.js';
import { checkEffort, checkRoom, chooseHelper, chooseModel, dropHostedSearch, withWindow } from './model-choice.js';
import { describeDate } from './system-prompt.js';

/** The conversation for another model, which cannot read this one's thinking and counts tokens differently. */
function handOver({ messages: old }: Conversation, { renameCalls }: { renameCalls: boolean }): Conversation {
  const ids = new Map<string, string>();
  function idFor(id: string): string {
    // Nine letters and digits are the one form that every API takes.
    if (renameCalls && !ids.has(id)) ids.set(id, `c${String(ids.size + 1).padStart(8, '0')}`);
    return ids.get(id) ?? id;
  }
  function portable(block: Block): Block[] {
    if (block.type === 'tool_result') return [{ ...block, tool_use_id: idFor(block.tool_use_id) }];
    const { opaque: _opaque, ...plain } = block;
    if (plain.type === 'tool_use') return [{ ...plain, id: idFor(plain.id), input: inputObject(plain) }];
    return plain.type.endsWith('thinking') ? [] : [plain];
  }
  const messages = old.map(({ role, content }) => ({ role, content: content.flatMap(portable) }));
  const conversation = { messages, recorded: 0, hash: '', bytes: jsonBytes(messages), measured: null };
  takeDelta(conversation);
  return conversation;
}

const KEPT_FOLLOW_UP_BYTES = 32_000;
const BUDGET_OPTIONS = { steps: '`maxSteps`', tokens: '`maxTokens`', usd: '`maxUsd`', time: '`maxTime`' };

export function changeModel(state: RunState, options: ExtendOptions): void {
  const { setup } = state;
  const { model: before } = setup;
  const { provider = providerOf(before), contextWindow, effort, prices = {} } = options;
  const moved = provider !== providerOf(before);
  const id = options.model ?? (moved ? undefined : before.id);
  const changed = moved || id !== before.id;
  // Prices for other models leave this one's alone: they may have come from a worker.
  setup.model =
    changed || entryFor(before.id, prices, provider)
      ? chooseModel({ provider, model: id, contextWindow }, prices, changed ? undefined : before.window)
      : withWindow(before, contextWindow);
  const wasOwnHelper = before.provider !== undefined && setup.helperModel.id === before.id;
  if (moved || wasOwnHelper) setup.helperModel = chooseHelper(setup.model, changed ? undefined : before.id, prices);
  checkEffort(setup.model, effort);
  if (changed && !setup.model.efforts.some((supported) => supported === setup.effort)) setup.effort = undefined;
  setup.effort = effort ?? setup.effort;
  dropHostedSearch(state);
  checkRoom(setup);
  if (changed) state.conversation = handOver(state.conversation, { renameCalls: moved || provider !== 'anthropic' });
}

function amounts({ maxSteps, maxTokens, maxUsd, maxTime }: BudgetOptions) {
  const all = { steps: maxSteps, tokens: maxTokens, usd: maxUsd, seconds: maxTime && durationSeconds(maxTime) };
  return Object.entries(all).filter((entry): entry is [keyof Budget, number] => typeof entry[1] === 'number');
}

/** The system prompt cannot change, so the model is told this when a run is given more. */
function budgetLeft({ budget, ledger }: RunState): Budget {
  const used = totalsOf(ledger);
  const left = (name: keyof Budget) => budget[name] && budget[name] - used[name];
  return { steps: budget.steps - used.steps, tokens: left('tokens'), usd: left('usd'), seconds: left('seconds') };
}

function reopen(state: RunState, options: ExtendOptions, advice: string, expectsQuestion = false): RunState {
  changeModel(state, options);
  checkPriced(state, state.budget.usd !== null);
  Object.assign(state, {
    controls: newControls(),
    trouble: noTrouble(state.setup),
    draft: null,
    parent: undefined,
  });
  // A server might cut what does not fit without saying so, so it is summarised from a shortened copy.
  if (state.setup.model.provider) state.trouble.overflowed = likelyInput(state) > state.trouble.window;
  const today = describeDate(new Date().toISOString());
  if (!state.setup.system.includes(today)) tell(state.conversation, 'instruction', today);
  if (options.text !== undefined) {
    steer(state, options.text);
    const { followUp = expectsQuestion || /[?？؟]$/.test(options.text) } = options;
    if (followUp) state.followUps = lastWithin([...state.followUps, options.text], KEPT_FOLLOW_UP_BYTES);
  }
  if (state.setup.review?.reserve) reserveForReview(state);
  const plan = planCall(state);
  if (typeof plan !== 'string') return state;
  const add = (plan === 'usd' || plan === 'tokens') && amountToAdd(state, plan);
  const more = add ? ` It needs ${plan === 'usd' ? formatUsd(add) : plural(add, 'token')} more than that.` : '';
  const use = budgetUse(totalsOf(state.ledger), state.budget).join(', ');
  throw new DoggedError(
    'usage',
    `The budget has no room for another step (${use}). ${advice} ${BUDGET_OPTIONS[plan]}.${more}`,
  );
}

export interface Closed {
  runId: string;
  firstRunId?: string;
  status: ClosedStatus;
}

/** The options' budgets add to the run's own. */
export function nextRound(state: RunState, closed: Closed, options: BudgetOptions): void {
  const used = totalsOf(state.ledger);
  for (const [name, more] of amounts(options))
    state.budget[name] = Number(((state.budget[name] ?? used[name]) + more).toFixed(9));
  state.setup.trace = childSpan(state.setup.trace, closed.runId);
  if (closed.status === 'stuck') state.detector = { ...state.detector, streak: 0, warned: false };
  state.keyPrefix ??= state.parent?.key ?? closed.firstRunId;
  Object.assign(state, { round: state.round + 1, extends: closed.runId, notices: [] });
}

/** Goes on from a closed run. */
export function extended(state: RunState, closed: Closed, options: ExtendOptions): RunState {
  nextRound(state, closed, options);
  reopenPrivacy(state, { isSameRun: true });
  const wasStopped = closed.status !== 'done';
  if (wasStopped || options.text === undefined) {
    tell(state.conversation, 'instruction', `${STOP_LIFTED} ${describeBudget(budgetLeft(state))}`);
  }
  return reopen(state, options, 'Add to it with', closed.status === 'done' || closed.status === 'refused');
}

/** Starts a new run from the state after a step. The options' budgets replace its own, and count what it inherits. */
export function forked(state: RunState, id: string, options: ExtendOptions): RunState {
  for (const [name, ceiling] of amounts(options)) state.budget[name] = ceiling;
  const startedAt = new Date().toISOString();
  if (state.setup.trace) state.setup.trace = { traceId: fingerprint([id, startedAt], 32), spanId: fingerprint(id, 16) };
  Object.assign(state, { round: 1, extends: undefined, keyPrefix: undefined, startedAt, notices: [] });
  reopenPrivacy(state, { isSameRun: false });
  if (options.text === undefined && state.conversation.messages.at(-1)?.role === 'assistant') {
    tell(state.conversation, 'instruction', 'Go on: check your answer, and improve it where you can.');
  }
  return reopen(state, options, 'Raise');
}
