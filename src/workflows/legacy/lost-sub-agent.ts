import type { Budget, RunResult } from '../../schema/result.js';
import { type Ledger, wholeBudget } from '../rules/budget/ledger.js';

/** Release 0.1 charged a terminated sub-agent its whole share of tokens and dollars, and the steps that it was seen to take. */
export function chargeFor(budget: Budget, seen: RunResult | undefined): Ledger {
  const share = {
    ...budget,
    steps: seen?.steps ?? 0,
    tokens: budget.tokens ?? seen?.tokens ?? 0,
    usd: budget.usd ?? seen?.usd ?? 0,
  };
  return { ...wholeBudget(share), ms: (seen?.seconds ?? 0) * 1000 };
}
