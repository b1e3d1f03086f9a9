// A survey's first state, and the one that `extend` goes on from.

import { isBedrockId } from '../../models/catalog.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith } from '../../schema/fields.js';
import { columnsSchema, type ParsedSurvey, surveyExtensionSchema } from '../../schema/survey.js';
import { reviewer } from '../../workflows/rules/budget/ceilings.js';
import { newControls, newState, noTrouble, type RunState, type Setup } from '../../workflows/rules/run/state.js';
import type { Questions } from '../../workflows/rules/survey/reading.js';
import { budgetLeft, countsOf, type Surveying, surveyTitle } from '../../workflows/rules/survey/tally.js';
import { type Closed, changeModel, nextRound } from '../setup/extend-fork.js';
import { checkPriced, type Offer, requestedBudget } from '../setup/first-state.js';
import { checkEffort, chooseHelper, chooseModel } from '../setup/model-choice.js';
import { reviewInstruction } from '../setup/system-prompt.js';

const CONCURRENCY = 32;

const refuse = (message: string) => new DoggedError('usage', message);

function modelsOf(state: RunState, isReviewed: boolean): Pick<Questions, 'model' | 'effort' | 'review'> {
  const { model, effort } = state.setup;
  return {
    model,
    effort,
    review: isReviewed ? { model: reviewer(state), instruction: reviewInstruction() } : undefined,
  };
}

function checkBatch({ survey }: Surveying): void {
  const { provider, id } = survey.questions.model;
  if (!survey.batch || !(provider || isBedrockId(id))) return;
  throw refuse(
    `\`batch\` needs Anthropic's own API, and ${provider ?? 'Bedrock'} has no Message Batches. Leave it out.`,
  );
}

/** Throws a usage error for settings that cannot work. A survey has no conversation, so most of its set-up is empty. */
export function surveyState(
  input: ParsedSurvey,
  offer: Omit<Offer, 'tools'>,
  surroundings: Partial<Setup> = {},
): Surveying {
  const { columns, question: brief, files, rows, sample, concurrency = CONCURRENCY } = input;
  const prices = { ...offer.prices, ...input.prices };
  const model = chooseModel(input, prices);
  checkEffort(model, input.effort);
  const setup: Setup = {
    system: '',
    tools: [],
    model,
    helperModel: chooseHelper(model, offer.helperModel, prices),
    effort: input.effort,
    contextTokens: model.window,
    resultChars: 0,
    parallelCalls: 1,
    repeats: { limit: 1, window: 1 },
    tags: input.tags,
    heartbeatTimeoutMs: offer.heartbeatTimeoutMs,
    ...surroundings,
  };
  const budget = { ...requestedBudget(input), steps: input.maxSteps ?? 0 };
  const first = newState({ question: surveyTitle(input), setup, budget, startedAt: new Date().toISOString() });
  checkPriced(first, input.maxUsd !== undefined);
  const state: Surveying = {
    ...first,
    survey: {
      questions: { columns, brief, ...modelsOf(first, input.review !== false) },
      source: { files, rows },
      sample,
      concurrency,
      batch: input.batch || undefined,
      capsSteps: input.maxSteps !== undefined || undefined,
      rounds: [],
    },
  };
  checkBatch(state);
  return state;
}

export const parseExtension = (options: unknown) => parseWith(surveyExtensionSchema, options, 'the options');

/** Goes on from a closed survey. The options' budgets add to its own, and their columns to its columns. */
export function extendedSurvey(state: Surveying, closed: Closed, options: ReturnType<typeof parseExtension>): RunState {
  const { survey } = state;
  if (!survey.capsSteps) state.budget.steps = state.ledger.steps;
  nextRound(state, closed, options);
  changeModel(state, options);
  checkPriced(state, state.budget.usd !== null);
  Object.assign(state, { controls: newControls(), trouble: noTrouble(state.setup), parent: undefined, steering: [] });

  const byName = [...survey.questions.columns, ...(options.columns ?? [])].map(
    (column) => [column.name.toLowerCase(), column] as const,
  );
  const columns = parseWith(columnsSchema, [...new Map(byName).values()], 'the columns');
  survey.questions = { ...survey.questions, columns, ...modelsOf(state, survey.questions.review !== undefined) };
  survey.sample = options.sample;
  survey.concurrency = options.concurrency ?? survey.concurrency;
  survey.batch = (options.batch ?? survey.batch) || undefined;
  if (options.maxSteps !== undefined) survey.capsSteps = true;
  if (survey.listing) survey.listing.counts = countsOf(survey);
  survey.pass = undefined;
  checkBatch(state);

  const { steps, seconds } = budgetLeft(state);
  if (survey.capsSteps && steps <= 0)
    throw refuse('The budget has no room for another item. Add to it with `maxSteps`.');
  if (seconds !== null && seconds <= 0) throw refuse('The budget has no time left. Add to it with `maxTime`.');
  return state;
}
