import { firstState } from '../../src/runs/setup/first-state.js';

export const SEEDED = { seed: 20_261_225, numRuns: 150 };

const spec = (name, settings = {}) => ({ name, description: name, inputSchema: { type: 'object' }, ...settings });

/** A run's first state, for testing the rules without Temporal. */
export function stateWith(options = {}) {
  const tools = [spec('read'), spec('grep'), spec('poll', { polling: true }), spec('save', { sideEffects: true })];
  return firstState({ question: 'Why?', ...options }, { tools });
}
