/** Dollars for a million tokens. */
export interface Rates {
  input: number;
  cacheWrite: number;
  cacheRead: number;
  output: number;
}

export interface Prices extends Rates {
  /** Dearer rates for a whole request whose prompt is longer than `tokens`. */
  above?: Rates & { tokens: number };
}

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

export interface Model {
  id: string;
  prices: Prices | null;
  window: number;
  maxOutput: number;
  /** The efforts that it takes. Empty for a model that is sent neither an effort nor adaptive thinking. */
  efforts: readonly Effort[];
  /** Whether it takes cache breakpoints. */
  caches: boolean;
}

/** A user's entry for one model. Missing cache rates default to Anthropic's usual ratios. */
export interface PriceEntry {
  input: number;
  output: number;
  cacheWrite?: number;
  cacheRead?: number;
  contextWindow?: number;
}

export type PriceTable = Record<string, PriceEntry>;

export const PRICES_AS_OF = '2026-12-25';
export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const DEFAULT_HELPER_MODEL = 'claude-haiku-5-5';
export const USD_PER_SEARCH = 0.01;

function rates(input: number, cacheRead: number, output: number): Rates {
  return { input, cacheWrite: input * 1.25, cacheRead, output };
}

function claude(prices: Prices, differences: Partial<Model> = {}): Omit<Model, 'id'> {
  return { prices, window: 1_000_000, maxOutput: 128_000, efforts: EFFORTS, caches: true, ...differences };
}

const KNOWN = new Map([
  ['claude-sonnet-5-6', claude(rates(2, 0.1, 10))],
  ['claude-opus-5-6', claude(rates(4, 0.2, 20))],
  ['claude-fable-5-2', claude(rates(8, 0.2, 40))],
  ['claude-haiku-5-5', claude({ ...rates(0.1, 0.01, 0.5), above: { tokens: 100_000, ...rates(0.5, 0.05, 2.5) } })],
  ['claude-sonnet-5-5', claude(rates(2, 0.1, 10))],
  ['claude-opus-5-5', claude(rates(4, 0.2, 20))],
  ['claude-sonnet-5', claude(rates(2, 0.2, 10))],
  ['claude-opus-5', claude(rates(5, 0.5, 25))],
  ['claude-opus-4-8', claude(rates(5, 0.5, 25))],
  ['claude-sonnet-4-6', claude(rates(3, 0.3, 15), { efforts: ['low', 'medium', 'high', 'max'] })],
  ['claude-haiku-4-5', claude(rates(1, 0.1, 5), { window: 200_000, maxOutput: 64_000, efforts: [] })],
]);

/** Drops what Bedrock, Vertex, gateways and dated snapshots put around a model's name. */
function plainName(id: string): string {
  return id.replace(/^.*[./](?=claude-)/, '').replace(/([-@]\d{8})?(-v\d+(:\d+)?)?$/, '');
}

export function describeModel(id: string, table: PriceTable = {}): Model {
  const name = plainName(id);
  const unknown = { prices: null, window: 200_000, maxOutput: 16_384, efforts: [], caches: name.startsWith('claude-') };
  const model: Model = { id, ...(KNOWN.get(name) ?? unknown) };
  const entries = new Map(Object.entries(table));
  const entry = entries.get(id) ?? entries.get(name);
  if (!entry) return model;
  const { contextWindow = model.window, ...given } = entry;
  return {
    ...model,
    window: contextWindow,
    prices: { ...rates(entry.input, entry.input / 10, entry.output), ...given },
  };
}
