import type { RunResult } from '../../../schema/result.js';
import { amountToAdd, type BudgetName, planCall } from '../budget/ceilings.js';
import { totalsOf } from '../budget/ledger.js';
import { coverageSoFar } from '../calls/coverage.js';
import { isStuck } from '../calls/loop-detector.js';
import { digestOfWork } from '../conversation/digest.js';
import { formatUsd } from '../format.js';
import { surveyResult } from '../survey/tally.js';
import { plural } from '../text.js';
import { withheldFrom } from './privacy.js';
import type { AnswerCheck, CheckedAnswer } from './protocol.js';
import { isReviewGap } from './review.js';
import type { RunState, Verdict } from './state.js';

/** Why a run ends, and what it has to show. */
export interface Ending extends Verdict, CheckedAnswer {
  rawAnswer: string;
  salvaged?: boolean;
  output?: unknown;
}

export const BUDGET_NOUNS = { steps: 'step', tokens: 'token', usd: 'dollar', time: 'time' };
export const SALVAGE_BYTES = 60_000;

export const LATE_STEERING = 'Steering came too late for this report. `extend` delivers it.';

export const DONE: Verdict = { status: 'done', reason: null, detail: null };
export const CANCELLED: Verdict = { status: 'cancelled', reason: 'requested', detail: 'The user cancelled the run.' };
const STOPPED: Verdict = { status: 'stopped', reason: 'requested', detail: 'The user asked for a wrap-up.' };
const STUCK: Verdict = { status: 'stuck', reason: 'loop', detail: 'The calls kept bringing nothing new.' };

export function exhausted(budget: BudgetName): Verdict {
  return {
    status: 'exhausted',
    reason: budget,
    detail: `The ${BUDGET_NOUNS[budget]} budget has no room for another step.`,
  };
}

/** Why a budget that is not all spent has run out, and what to add. */
function explainShortfall(state: RunState, name: string | null): string {
  const add = (name === 'usd' || name === 'tokens') && amountToAdd(state, name);
  if (!add) return '';
  const format = name === 'usd' ? formatUsd : (tokens: number) => plural(tokens, 'token');
  const left = Math.max(0, (state.budget[name] ?? 0) - totalsOf(state.ledger)[name]);
  const rule = `A step begins only if the most that it and a report could take, about ${format(left + add)}, can be set aside`;
  return ` ${rule}, and ${format(left)} is left. Add at least ${format(add)} to go on.`;
}

export const stopOrder = ({ controls: { stop } }: RunState) => stop && { cancel: CANCELLED, 'wrap-up': STOPPED }[stop];

export function reasonToStop(state: RunState): Verdict | undefined {
  const order = stopOrder(state);
  if (order) return order;
  if (isStuck(state.detector)) return STUCK;
  const plan = planCall(state);
  return typeof plan === 'string' ? exhausted(plan) : undefined;
}

/** The report for a run whose model cannot write one. */
export function salvage(state: RunState, verdict: Verdict): AnswerCheck {
  const warning = `This report was put together without the model, and is not an answer. ${verdict.detail ?? ''}`;
  return { text: `${warning.trim()}\n\n${digestOfWork(state, SALVAGE_BYTES)}`, salvaged: true };
}

/** What the user has said to a run. */
export const userTexts = ({ question, followUps, steering }: RunState) => [
  ...new Set([question, ...followUps, ...steering]),
];

/** Where a run stands, with no answer. */
export function openResult(id: string, state: RunState): RunResult {
  const { question, followUps, setup, ledger, budget, notices } = state;
  const unsent = withheldFrom(state);
  const open = { status: 'running', reason: null, detail: null, answer: null, rawAnswer: null } as const;
  return {
    id,
    question,
    followUps,
    model: setup.model.id,
    ...open,
    ...totalsOf(ledger),
    citations: [],
    ...(setup.root && { coverage: coverageSoFar(state) }),
    ...(state.survey && surveyResult(state.survey, true)),
    ...(state.forkedFrom && { forkedFrom: state.forkedFrom }),
    budget,
    ...unsent,
    notices: [...notices, ...unsent.notices],
    ...(setup.tags && { tags: setup.tags }),
  };
}

export function closedResult(id: string, state: RunState, ending: Ending): RunResult {
  const {
    repair: _repair,
    replaceable: _parts,
    reviewContexts: _contexts,
    salvaged: _salvaged,
    notices,
    ...shown
  } = ending;
  const open = openResult(id, state);
  // A sub-agent's ending is read by a model, which can add nothing. A run from before 0.3 must replay to the result that it had.
  const isExplained = ending.status === 'exhausted' && !state.parent && !state.survey && state.setup.splices;
  const first = state.setup.review?.reserve ? notices.filter(isReviewGap) : [];
  return {
    ...open,
    ...(state.survey && surveyResult(state.survey, false)),
    ...shown,
    ...(isExplained && { detail: `${ending.detail}${explainShortfall(state, ending.reason)}` }),
    notices: [...first, ...open.notices, ...notices.filter((each) => !first.includes(each))],
  };
}
