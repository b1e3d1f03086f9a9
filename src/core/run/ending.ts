import { type BudgetName, planCall } from '../budget/ceilings.js';
import { totalsOf } from '../budget/ledger.js';
import { sourcesOf, tell } from '../conversation/conversation.js';
import { digestOfWork } from '../conversation/digest.js';
import { repairRequest } from '../conversation/prompts.js';
import { checkCitations, renderAnswer } from '../legacy/citations.js';
import { showEvidence } from '../legacy/evidence.js';
import { isStuck } from '../tools/loop-detector.js';
import type { RunResult } from './result.js';
import type { RunState, Verdict } from './state.js';

export interface Ending extends Verdict {
  rawAnswer: string;
}

const BUDGET_NOUNS = { steps: 'step', tokens: 'token', usd: 'dollar', time: 'time' };
const SALVAGE_BYTES = 60_000;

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

export const answered = (rawAnswer: string): Ending => ({ status: 'done', reason: null, detail: null, rawAnswer });

export function reasonToStop(state: RunState): Verdict | undefined {
  if (state.controls.stop === 'cancel') return CANCELLED;
  if (state.trouble.verdict) return state.trouble.verdict;
  if (state.controls.stop === 'wrap-up') return STOPPED;
  if (isStuck(state.detector)) return STUCK;
  const plan = planCall(state);
  return typeof plan === 'string' ? exhausted(plan) : undefined;
}

export function citationsOf(state: RunState, text: string) {
  return checkCitations(text, sourcesOf(state.conversation), state.evidence);
}

export const failedQuotes = (state: RunState, text: string) =>
  citationsOf(state, text).filter(({ verified }) => !verified);

/** Gives the model its one chance to repair an answer whose quotes fail, if there is one to give. */
export function askForRepair(state: RunState, answer: string): boolean {
  if (state.draft !== null || reasonToStop(state)) return false;
  const failed = failedQuotes(state, answer);
  if (failed.length === 0) return false;
  state.draft = answer;
  tell(state.conversation, 'instruction', repairRequest(failed));
  return true;
}

/** The report for a run whose model cannot write one. */
export function salvage(state: RunState, verdict: Verdict): Ending {
  const evidence = showEvidence(state.evidence, SALVAGE_BYTES);
  const parts = [
    `This report was put together without the model, and is not an answer. ${verdict.detail ?? ''}`.trim(),
    digestOfWork(state, SALVAGE_BYTES),
    evidence && `### Checked quotes\n\n${evidence}`,
  ];
  return { ...verdict, rawAnswer: parts.filter(Boolean).join('\n\n') };
}

/** Where a run stands, with no answer. */
export function standing(id: string, state: RunState): RunResult {
  const { question, followUps, setup, ledger, budget, notices } = state;
  const open = { status: 'running', reason: null, detail: null, answer: null, rawAnswer: null } as const;
  return {
    id,
    question,
    followUps,
    model: setup.model.id,
    ...open,
    ...totalsOf(ledger),
    citations: [],
    budget,
    notices,
  };
}

export function resultOf(id: string, state: RunState, ending: Ending): RunResult {
  const citations = citationsOf(state, ending.rawAnswer).map(({ layout: _layout, ...citation }) => citation);
  return { ...standing(id, state), ...ending, answer: renderAnswer(ending.rawAnswer, citations), citations };
}
