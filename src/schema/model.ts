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

export const PROVIDERS = ['anthropic', 'openai', 'openai-compatible'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

export interface Model {
  id: string;
  /** Absent for Anthropic. */
  provider?: Exclude<ProviderName, 'anthropic'>;
  prices: Prices | null;
  /** A Claude that the table lacks has the prices of the dearest. */
  pricesAssumed?: true;
  window: number;
  maxOutput: number;
  /** The efforts that it is known to take. Without any, it is not asked to think. */
  efforts: readonly Effort[];
  /** Whether a request can ask for caching. */
  caches: boolean;
  /** Takes over what this model's classifiers decline. Absent before release 0.3. */
  fallback?: Model;
  /** It is a fallback, which took over after this step was declined. */
  standsIn?: { category: string; since: number };
}
