import type { Model } from '../../../schema/model.js';
import { largestThat } from '../bisect.js';
import { inputBound, promptBound, windowRoom } from '../conversation/context.js';
import type { RunState } from '../run/state.js';
import { jsonBytes } from '../text.js';
import { type Spend, tokensOf, totalsOf, worstCase } from './ledger.js';

export type BudgetName = 'steps' | 'tokens' | 'usd' | 'time';

export interface Funds {
  tokens: number;
  usd: number;
}

/** One user message to a model, with no system prompt, tools or caching, at a low effort. */
export interface Standalone {
  model: Model;
  prompt: string;
}

/** The terms of one paid call. */
export interface CallPlan {
  maxTokens: number;
  /** The most that it can cost. */
  worst: Spend;
  /** Its deadline, when the run has a time budget. */
  ms?: number;
  /** The budget that kept `maxTokens` below what was wanted. */
  limitedBy?: BudgetName;
  /** Only a flat copy of the conversation, cut to this many bytes, can be paid for. */
  squeezeTo?: number;
}

/** Less than this is not worth paying for, since thinking uses it too. */
const MIN_OUTPUT_TOKENS = 1024;
const WRAP_UP_OUTPUT_TOKENS = 2048;
/** Room for the instruction to stop and for a warning ahead of it. */
const INSTRUCTION_TOKENS = 1000;
/** A step is not worth taking if its results could not be shown. */
const MIN_RESULT_TOKENS = 2000;
const REPORT_BYTES_PER_TOKEN = 5;
const MIN_SQUEEZED_BYTES = 1500;
const MAX_WRAP_UP_MS = 60_000;
const MIN_SECONDS = 2;
/** Reviews of a few statements, and of some two hundred. */
const SHORT_REVIEW = { input: 5000, output: MIN_OUTPUT_TOKENS };
const LONG_REVIEW = { input: 80_000, output: 8192 };
const REVIEW_SHARE = 0.15;
const MAX_REVIEW_MS = 30_000;

export const toFunds = (spend: Spend): Funds => ({ tokens: tokensOf(spend), usd: spend.usd });

const NO_FUNDS: Funds = { tokens: 0, usd: 0 };

const reviewReserve = ({ setup }: RunState) => setup.review?.reserve ?? { ...NO_FUNDS, ms: 0 };

const withoutReview = (state: RunState): RunState => ({ ...state, setup: { ...state.setup, review: undefined } });

const plus = (one: Funds, other: Funds): Funds => ({ tokens: one.tokens + other.tokens, usd: one.usd + other.usd });

export const minus = (funds: Funds, cost: Funds): Funds => ({
  tokens: funds.tokens - cost.tokens,
  usd: funds.usd - cost.usd,
});

/** The budget that these funds overdraw, if any. */
export function overdrawn(funds: Funds): 'tokens' | 'usd' | undefined {
  if (funds.tokens < 0) return 'tokens';
  return funds.usd < 0 ? 'usd' : undefined;
}

function fundsLeft({ budget, ledger }: RunState): Funds {
  return minus({ tokens: budget.tokens ?? Infinity, usd: budget.usd ?? Infinity }, toFunds(ledger));
}

export const stepsLeft = ({ budget, ledger }: RunState) => budget.steps - totalsOf(ledger).steps;

function msLeft({ budget, ledger }: RunState): number | undefined {
  return budget.seconds === null ? undefined : Math.floor(budget.seconds * 1000 - ledger.ms);
}

function msToReport(state: RunState): number | undefined {
  const left = msLeft(state);
  return left === undefined ? undefined : left - reviewReserve(state).ms;
}

/** The working time left before the shares that are kept for the wrap-up and the review. */
export function msToWork(state: RunState): number | undefined {
  const left = msToReport(state);
  return left === undefined ? undefined : left - Math.min(MAX_WRAP_UP_MS, Math.ceil((state.budget.seconds ?? 0) * 250));
}

/** What is kept for turning a report of this many tokens into the run's `output`, if it is to have one. */
function outputReserve({ setup }: RunState, reportTokens: number): Funds {
  if (!setup.output) return NO_FUNDS;
  const input = jsonBytes(setup.output) + reportTokens * REPORT_BYTES_PER_TOKEN + 2 * INSTRUCTION_TOKENS;
  return toFunds(worstCase(setup.model, { input, output: WRAP_UP_OUTPUT_TOKENS }));
}

const afterReport = (state: RunState, reportTokens: number) =>
  plus(outputReserve(state, reportTokens), reviewReserve(state));

/** A wrap-up forbids tools, which loses the cache, so it is reserved at the plain input price. */
function wrapUpReserve(state: RunState, input: number, reportTokens = 0): Funds {
  const worst = worstCase(state.setup.model, { input: input + INSTRUCTION_TOKENS, output: WRAP_UP_OUTPUT_TOKENS });
  return plus(toFunds(worst), afterReport(state, Math.max(reportTokens, WRAP_UP_OUTPUT_TOKENS)));
}

interface CallSize {
  kind: 'step' | 'wrap_up';
  /** A bound on the input tokens. */
  input: number;
}

/** The worst case of a call, and what must be left to afford it. For a step, that includes the wrap-up after it. */
function costOf(state: RunState, { kind, input }: CallSize, output: number): { worst: Spend; need: Funds } {
  const worst = worstCase(state.setup.model, { input, output, cached: kind === 'step' });
  const after =
    kind === 'wrap_up' ? afterReport(state, output) : wrapUpReserve(state, input + output + MIN_RESULT_TOKENS, output);
  return { worst, need: plus(toFunds(worst), after) };
}

function findShortfall(state: RunState, size: CallSize, output: number) {
  return overdrawn(minus(fundsLeft(state), costOf(state, size, output).need));
}

function plan(state: RunState, size: CallSize, ms: number | undefined): CallPlan | BudgetName {
  const spent = findShortfall(state, size, MIN_OUTPUT_TOKENS) ?? (ms !== undefined && ms <= 0 ? 'time' : undefined);
  if (spent) return spent;
  const { reportTokens = 0, model } = state.setup;
  const wanted = Math.max(
    state.trouble.maxTokens,
    size.kind === 'wrap_up' ? Math.min(reportTokens, model.maxOutput) : 0,
  );
  const maxTokens = largestThat(MIN_OUTPUT_TOKENS, wanted, (output) => !findShortfall(state, size, output));
  return { maxTokens, worst: costOf(state, size, maxTokens).worst, ms, limitedBy: findShortfall(state, size, wanted) };
}

/** The terms on which a call and a wrap-up after it both fit, or the budget that forbids it. */
export function planCall(state: RunState): CallPlan | BudgetName {
  return stepsLeft(state) > 0 ? plan(state, { kind: 'step', input: inputBound(state) }, msToWork(state)) : 'steps';
}

/** Steering or a very wide turn can outgrow the reserve. The model is then shown as much as can be paid for. */
export function planWrapUp(state: RunState): CallPlan | BudgetName {
  const whole = plan(state, { kind: 'wrap_up', input: inputBound(state) }, msToReport(state));
  if (typeof whole !== 'string') return whole;
  const squeezed = (bytes: number): CallSize => ({ kind: 'wrap_up', input: promptBound(state.setup) + bytes });
  const affordable = (bytes: number) => !findShortfall(state, squeezed(bytes), WRAP_UP_OUTPUT_TOKENS);
  const squeezeTo = largestThat(MIN_SQUEEZED_BYTES, state.conversation.bytes, affordable);
  const shorter = plan(state, squeezed(squeezeTo), msToReport(state));
  if (typeof shorter !== 'string') return { ...shorter, squeezeTo };
  // A report with no review is better than none.
  return state.setup.review?.reserve ? planWrapUp(withoutReview(state)) : shorter;
}

/** The terms of a call outside the conversation, once the answer is in. Only `kept` is left for after it. */
export function planStandalone(
  state: RunState,
  { model, prompt }: Standalone,
  wanted: number,
  kept = NO_FUNDS,
): CallPlan | BudgetName {
  const ms = msLeft(state);
  const worstFor = (output: number) => worstCase(model, { input: jsonBytes(prompt) + INSTRUCTION_TOKENS, output });
  const short = (output: number) => overdrawn(minus(fundsLeft(state), plus(kept, toFunds(worstFor(output)))));
  const uncapped = model.prices === null && state.budget.usd !== null;
  const spent = uncapped ? 'usd' : (short(MIN_OUTPUT_TOKENS) ?? (ms !== undefined && ms <= 0 ? 'time' : undefined));
  if (spent) return spent;
  const maxTokens = largestThat(MIN_OUTPUT_TOKENS, Math.min(wanted, model.maxOutput), (output) => !short(output));
  return { maxTokens, worst: worstFor(maxTokens), ms };
}

/** What a review must leave, so that this answer can still be turned into the run's `output`. */
export const keptForOutput = (state: RunState, answer: string) =>
  outputReserve(state, Math.ceil(jsonBytes(answer) / REPORT_BYTES_PER_TOKEN));

/** The helper model, unless a dollar cap cannot be kept with it. */
export const reviewer = ({ setup, budget }: RunState) =>
  setup.helperModel.prices === null && budget.usd !== null ? setup.model : setup.helperModel;

/** Sets room aside for the review. A budget that could then do little else keeps none, and is reviewed with what it leaves. */
export function reserveForReview(state: RunState): void {
  const { setup, budget } = state;
  if (!setup.review) return;
  const { need } = costOf(withoutReview(state), { kind: 'step', input: inputBound(state) }, MIN_OUTPUT_TOKENS);
  const room = (name: keyof Funds) => {
    const cost = (size: typeof SHORT_REVIEW) => toFunds(worstCase(reviewer(state), size))[name];
    const cap = budget[name] ?? Infinity;
    const wanted = Math.min(cost(LONG_REVIEW), Math.max(cost(SHORT_REVIEW), cap * REVIEW_SHARE));
    const spare = (cap - need[name]) / 2;
    return spare < cost(SHORT_REVIEW) ? 0 : Math.min(wanted, spare);
  };
  const ms = Math.min(MAX_REVIEW_MS, Math.ceil((budget.seconds ?? 0) * 100));
  setup.review.reserve = { tokens: Math.floor(room('tokens')), usd: room('usd'), ms };
}

/** What can be spent now, such that a wrap-up still fits after results of this size. */
export function spareFunds(state: RunState, resultBytes: number): Funds {
  return minus(fundsLeft(state), wrapUpReserve(state, inputBound(state) + resultBytes));
}

/** The bytes that this step's results may take. */
export function resultRoom(state: RunState): number {
  return largestThat(0, windowRoom(state), (bytes) => !overdrawn(spareFunds(state, bytes)));
}

/** What a dollar or token budget with no room for a step must gain to have some. Nothing if it has room. */
export function amountToAdd(state: RunState, name: keyof Funds): number | undefined {
  const cap = state.budget[name];
  // Going on adds an instruction, and a larger budget keeps more for the review.
  const size: CallSize = { kind: 'step', input: inputBound(state) + INSTRUCTION_TOKENS };
  function shortfall(added: number): number {
    const { review } = state.setup;
    const budget = { ...state.budget, [name]: (cap ?? 0) + added };
    const raised = { ...state, budget, setup: { ...state.setup, review: review && { ...review } } };
    if (review?.reserve) reserveForReview(raised);
    return costOf(raised, size, MIN_OUTPUT_TOKENS).need[name] - fundsLeft(raised)[name];
  }
  const unit = name === 'usd' ? 0.01 : 1000;
  let units = 0;
  while (cap !== null && shortfall(units * unit) > 0) units += Math.ceil(shortfall(units * unit) / unit);
  return units > 0 ? Number((units * unit).toFixed(2)) : undefined;
}

/** Says what a budget that cannot pay for a first step and a wrap-up must be raised to. */
export function tooSmall(state: RunState): string | undefined {
  const { need } = costOf(state, { kind: 'step', input: inputBound(state) }, MIN_OUTPUT_TOKENS);
  const { tokens, usd, seconds } = state.budget;
  const minimums = [
    tokens !== null && tokens < need.tokens && `${need.tokens} tokens (\`maxTokens\`)`,
    usd !== null && usd < need.usd && `$${(Math.ceil(need.usd * 1e4) / 1e4).toFixed(4)} (\`maxUsd\`)`,
    seconds !== null && seconds < MIN_SECONDS && `${MIN_SECONDS}s (\`maxTime\`)`,
  ].filter(Boolean);
  if (minimums.length === 0) return undefined;
  return `The budget is too small for one step and a wrap-up. The minimum is ${minimums.join(' and ')}.`;
}
