import { parseSurveyInput, type SurveyEstimate, type SurveyInput } from '../../schema/survey.js';
import { measureItems, type Place } from '../../survey/measure.js';
import type { Offer } from '../setup/first-state.js';
import { surveyState } from './setup.js';

export interface EstimateOptions extends Place, Pick<Offer, 'prices' | 'helperModel'> {}

/** What a survey of this machine's files would take. It converts the documents, and calls no model and no Temporal. */
export async function estimateSurvey(input: SurveyInput, options: EstimateOptions): Promise<SurveyEstimate> {
  const { survey, budget, notices } = surveyState(parseSurveyInput(input), options);
  const { questions } = survey;
  const sum = await measureItems(survey, options);
  const dollars = (usd: number) => (questions.model.prices ? Math.ceil(usd * 1e6) / 1e6 : null);
  return {
    model: questions.model.id,
    ...sum,
    likelyUsd: dollars(sum.likelyUsd),
    worstUsd: dollars(sum.worstUsd),
    maxUsd: budget.usd,
    notices: [...notices, ...sum.notices],
  };
}
