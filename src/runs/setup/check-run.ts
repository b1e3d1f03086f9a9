import { parseDomain } from '../../platform/network/hosts.js';
import { parseId, parseRunInput, type RunOptions } from '../../schema/options.js';
import type { RunState } from '../../workflows/rules/run/state.js';
import type { StartOptions } from '../dogged.js';
import { parseSurvey, type SurveyOptions } from '../start-options.js';
import { surveyState } from '../surveys/setup.js';
import { allTools, firstState, type Offer } from './first-state.js';

/** The tools that a run names and the offer lacks. */
export function toolsBeyond(
  offer: Offer,
  { tools = [], approve = [] }: Pick<RunOptions, 'tools' | 'approve'>,
): string[] {
  const known = allTools(offer.tools).map(({ name }) => name);
  return [...new Set([...tools, ...approve])].filter((name) => !known.includes(name));
}

/**
 * Throws what the run's first step would. Unless the offer is `complete`, tools that it lacks are taken on trust, as
 * only the worker knows them.
 */
export function checkRun({ id, ...options }: StartOptions, offer: Offer, { complete = false } = {}): RunState {
  if (id !== undefined) parseId(id);
  const input = parseRunInput(options);
  for (const domain of input.domains ?? []) parseDomain(domain);
  const trusted = (complete ? [] : toolsBeyond(offer, input)).map((name) => ({
    name,
    description: '',
    inputSchema: {},
  }));
  // Only the worker knows, too, whether it has a search engine that needs no helper model.
  const known = complete ? offer.tools : offer.tools.map(({ helperUse: _use, ...tool }) => tool);
  return firstState(input, { ...offer, tools: [...known, ...trusted] });
}

/** Throws what a survey's first step would. */
export const checkSurvey = (options: SurveyOptions, offer: Omit<Offer, 'tools'>): RunState =>
  surveyState(parseSurvey(options).input, offer);
