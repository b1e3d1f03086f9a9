// Harmless work can trip one of Anthropic's classifiers. For some categories, it advises another model.
import { planCall } from '../budget/ceilings.js';
import { addNotice, noTrouble, type RunState } from '../run/state.js';

const CATEGORIES = ['cyber', 'cryptanalysis', 'bio', 'frontier_llm'];

export const advisesFallback = (category: string | undefined) => CATEGORIES.includes(category ?? '');

/** Moves a run whose step was declined to its model's fallback, if it has one and the budget has room for it. */
export function fallBack(state: RunState, category: string | undefined): boolean {
  const { model, effort } = state.setup;
  if (!model.fallback || !category || !advisesFallback(category)) return false;
  const setup = {
    ...state.setup,
    model: { ...model.fallback, standsIn: { category, since: state.ledger.steps } },
    effort: model.fallback.efforts.find((each) => each === effort),
  };
  const changes = { setup, trouble: noTrouble(setup) };
  if (typeof planCall({ ...state, ...changes }) === 'string') return false;
  Object.assign(state, changes);
  addNotice(
    state,
    `${model.id} declined step ${state.ledger.steps} (${category}), so the run went to ${setup.model.id}, as Anthropic advises.`,
  );
  return true;
}
