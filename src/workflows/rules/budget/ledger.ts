import type { Model, Rates } from '../../../schema/model.js';
import type { Budget, Totals } from '../../../schema/result.js';

export const USD_PER_SEARCH = 0.01;

export interface Usage {
  /** Input that was neither read from the cache nor written to it. */
  input: number;
  cacheWrite: number;
  cacheRead: number;
  output: number;
}

export interface Spend extends Usage {
  usd: number;
  /** The part of `usd` that was not measured. */
  estimatedUsd: number;
  /** Working time. */
  ms: number;
}

export interface Ledger extends Spend {
  /** This run's own turns, which number its steps. */
  steps: number;
  /** Also steps that a reset abandoned. */
  subAgentSteps: number;
}

export const NO_SPEND: Readonly<Spend> = {
  input: 0,
  cacheWrite: 0,
  cacheRead: 0,
  output: 0,
  usd: 0,
  estimatedUsd: 0,
  ms: 0,
};

const SPEND_FIELDS = Object.keys(NO_SPEND) as (keyof Spend)[];

/** A workspace can route its requests to US-only inference, which costs more and shows only in the reply. */
const US_INFERENCE_FACTOR = 1.1;

const roundUsd = (usd: number) => Math.round(usd * 1e9) / 1e9;

export const promptTokens = (usage: Usage) => usage.input + usage.cacheWrite + usage.cacheRead;
export const tokensOf = (usage: Usage) => promptTokens(usage) + usage.output;

function ratesFor({ prices }: Model, inputTokens: number): Rates {
  if (!prices) return NO_SPEND;
  return prices.above && inputTokens > prices.above.tokens ? prices.above : prices;
}

export function priced(model: Model, usage: Usage, { searches = 0, usInference = false } = {}): Spend {
  const rate = ratesFor(model, promptTokens(usage));
  const microUsd =
    usage.input * rate.input +
    usage.cacheWrite * rate.cacheWrite +
    usage.cacheRead * rate.cacheRead +
    usage.output * rate.output;
  const usd = (microUsd / 1e6) * (usInference ? US_INFERENCE_FACTOR : 1) + searches * USD_PER_SEARCH;
  return { ...NO_SPEND, ...usage, usd: roundUsd(usd) };
}

/** The most that a request with this usage can be billed, marked as an estimate. */
export function estimated(model: Model, usage: Usage, searches = 0): Spend {
  const spend = priced(model, usage, { searches, usInference: true });
  return { ...spend, estimatedUsd: spend.usd };
}

/** The most that a request can cost. One that uses the cache may have to write all of it again. */
export function worstCase(
  model: Model,
  request: { input: number; output: number; cached?: boolean; searches?: number },
) {
  const { input, output, cached, searches } = request;
  // Other providers write to their cache unasked.
  const mayWrite = model.provider !== undefined || (cached && model.caches);
  const writes = mayWrite && (model.prices?.cacheWrite ?? 0) > (model.prices?.input ?? 0);
  return estimated(
    model,
    { input: writes ? 0 : input, cacheWrite: writes ? input : 0, cacheRead: 0, output },
    searches,
  );
}

export function book(ledger: Spend, spend: Partial<Spend>): void {
  for (const key of SPEND_FIELDS) ledger[key] += spend[key] ?? 0;
  ledger.usd = roundUsd(ledger.usd);
  ledger.estimatedUsd = roundUsd(ledger.estimatedUsd);
}

export function totalsOf(ledger: Ledger): Totals {
  return {
    steps: ledger.steps + ledger.subAgentSteps,
    tokens: tokensOf(ledger),
    usd: ledger.usd,
    estimatedUsd: ledger.estimatedUsd,
    seconds: ledger.ms / 1000,
    cacheShare: Math.round((ledger.cacheRead / (promptTokens(ledger) || 1)) * 1e4) / 1e4,
  };
}

/** Raises a ledger to cover another account of the same run. Steps that it lacks count as its sub-agents' do. */
export function raiseTo(ledger: Ledger, other: Ledger): void {
  ledger.subAgentSteps = Math.max(totalsOf(ledger).steps, totalsOf(other).steps) - ledger.steps;
  for (const key of SPEND_FIELDS) ledger[key] = Math.max(ledger[key], other[key]);
}

/** Books all that a sub-agent used but its time, which runs beside other calls. A survey's items are no steps of its parent's. */
export function bookSubAgent(ledger: Ledger, spent: Ledger, { survey }: { survey?: object } = {}): void {
  book(ledger, { ...spent, ms: 0 });
  if (!survey) ledger.subAgentSteps += totalsOf(spent).steps;
}

/** The most that a run with this budget can have used. */
export function wholeBudget({ steps, tokens, usd }: Budget): Ledger {
  return { ...NO_SPEND, input: tokens ?? 0, usd: usd ?? 0, estimatedUsd: usd ?? 0, steps, subAgentSteps: 0 };
}
