// OpenAI's models at its Standard rates, as of 2026-12-26: https://developers.openai.com/api/docs/models
import type { Prices } from '../schema/model.js';

const LONG_PROMPT_TOKENS = 272_000;

/** A cache write costs 1.25 times input. A long prompt doubles the input rates and raises output by half. */
function prices(input: number, cacheRead: number, output: number): Prices {
  const long = { input: input * 2, cacheWrite: input * 2.5, cacheRead: cacheRead * 2, output: output * 1.5 };
  return { input, cacheWrite: input * 1.25, cacheRead, output, above: { tokens: LONG_PROMPT_TOKENS, ...long } };
}

export const OPENAI_PRICES = new Map([
  ['gpt-6.3-astra', prices(8, 0.4, 40)],
  ['gpt-6.2-astra', prices(8, 0.4, 40)],
  ['gpt-6-astra', prices(10, 1, 50)],
  ['gpt-6.2-sol', prices(2, 0.1, 10)],
  ['gpt-6.1-sol', prices(2, 0.1, 10)],
  ['gpt-6-sol', prices(2, 0.2, 10)],
  ['gpt-6.1-terra', prices(1, 0.05, 5)],
  ['gpt-6-luna', prices(0.1, 0.01, 0.5)],
  ['gpt-5.6', prices(4, 0.4, 20)],
  ['gpt-5.6-sol', prices(4, 0.4, 20)],
  ['gpt-5.6-terra', prices(2, 0.2, 12)],
  ['gpt-5.6-luna', prices(0.2, 0.02, 1.2)],
]);

/** The window is the most input that they take. */
export const OPENAI_LIMITS = { window: 922_000, maxOutput: 128_000 };

/** The table's name for an id, without a gateway's prefix or a snapshot's date. */
export function openaiName(id: string): string | undefined {
  const name = id.replace(/^openai\//, '').replace(/-\d{4}-\d\d-\d\d$/, '');
  return OPENAI_PRICES.has(name) ? name : undefined;
}
