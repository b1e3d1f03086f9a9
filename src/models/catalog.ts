import { EFFORTS, type Model, type Prices, type ProviderName, type Rates } from '../schema/model.js';
import type { PriceEntry, PriceTable } from '../schema/options.js';

// OpenAI's models at its Standard rates, as of 2026-12-26: https://developers.openai.com/api/docs/models

const LONG_PROMPT_TOKENS = 272_000;

/** A cache write costs 1.25 times input. A long prompt doubles the input rates and raises output by half. */
function prices(input: number, cacheRead: number, output: number): Prices {
  const long = { input: input * 2, cacheWrite: input * 2.5, cacheRead: cacheRead * 2, output: output * 1.5 };
  return { input, cacheWrite: input * 1.25, cacheRead, output, above: { tokens: LONG_PROMPT_TOKENS, ...long } };
}

const OPENAI_PRICES = new Map([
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
const OPENAI_LIMITS = { window: 922_000, maxOutput: 128_000 };

/** The table's name for an id, without a gateway's prefix or a snapshot's date. */
function openaiName(id: string): string | undefined {
  const name = id.replace(/^openai\//, '').replace(/-\d{4}-\d\d-\d\d$/, '');
  return OPENAI_PRICES.has(name) ? name : undefined;
}

export const PRICES_AS_OF = '2026-12-25';
export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const DEFAULT_HELPER_MODEL = 'claude-haiku-5-5';
/** A compatible server has none. */
export const DEFAULT_MODELS: Partial<Record<ProviderName, { main: string; helper: string }>> = {
  anthropic: { main: DEFAULT_MODEL, helper: DEFAULT_HELPER_MODEL },
  openai: { main: 'gpt-6.2-sol', helper: 'gpt-6-luna' },
};

export const providerOf = (model: Pick<Model, 'provider'>): ProviderName => model.provider ?? 'anthropic';

function rates(input: number, cacheRead: number, output: number): Rates {
  return { input, cacheWrite: input * 1.25, cacheRead, output };
}

function claude(prices: Prices, differences: Partial<Model> = {}): Omit<Model, 'id'> {
  return { prices, window: 1_000_000, maxOutput: 128_000, efforts: EFFORTS, caches: true, ...differences };
}

const NO_XHIGH: Partial<Model> = { efforts: ['low', 'medium', 'high', 'max'] };
const BEFORE_ADAPTIVE_THINKING: Partial<Model> = { window: 200_000, maxOutput: 64_000, efforts: [] };

const KNOWN = new Map([
  ['claude-fable-5-2', claude(rates(8, 0.2, 40))],
  ['claude-fable-5-1', claude(rates(10, 0.25, 50))],
  ['claude-fable-5', claude(rates(10, 1, 50))],
  ['claude-mythos-5-2', claude(rates(8, 0.2, 40))],
  ['claude-mythos-5-1', claude(rates(10, 0.25, 50))],
  ['claude-mythos-5', claude(rates(10, 1, 50))],
  ['claude-opus-5-6', claude(rates(4, 0.2, 20))],
  ['claude-opus-5-5', claude(rates(4, 0.2, 20))],
  ['claude-opus-5', claude(rates(5, 0.5, 25))],
  ['claude-opus-4-8', claude(rates(5, 0.5, 25))],
  ['claude-opus-4-7', claude(rates(5, 0.5, 25))],
  ['claude-opus-4-6', claude(rates(5, 0.5, 25), NO_XHIGH)],
  ['claude-opus-4-5', claude(rates(5, 0.5, 25), BEFORE_ADAPTIVE_THINKING)],
  ['claude-sonnet-5-6', claude(rates(2, 0.1, 10))],
  ['claude-sonnet-5-5', claude(rates(2, 0.1, 10))],
  ['claude-sonnet-5', claude(rates(2, 0.2, 10))],
  ['claude-sonnet-4-6', claude(rates(3, 0.3, 15), NO_XHIGH)],
  ['claude-haiku-5-5', claude({ ...rates(0.1, 0.01, 0.5), above: { tokens: 100_000, ...rates(0.5, 0.05, 2.5) } })],
  ['claude-haiku-4-5', claude(rates(1, 0.1, 5), BEFORE_ADAPTIVE_THINKING)],
  // Retired by Anthropic, and still served by Bedrock or Vertex.
  ['claude-opus-4-1', claude(rates(15, 1.5, 75), { ...BEFORE_ADAPTIVE_THINKING, maxOutput: 32_000 })],
  ['claude-sonnet-4-5', claude(rates(3, 0.3, 15), BEFORE_ADAPTIVE_THINKING)],
  ['claude-sonnet-4', claude(rates(3, 0.3, 15), BEFORE_ADAPTIVE_THINKING)],
]);

const UNKNOWN: Omit<Model, 'id'> = { prices: null, window: 200_000, maxOutput: 16_384, efforts: [], caches: false };

function eachRate(rate: (kind: keyof Rates) => number): Rates {
  return { input: rate('input'), cacheWrite: rate('cacheWrite'), cacheRead: rate('cacheRead'), output: rate('output') };
}

const DEAREST = eachRate((kind) => Math.max(...Array.from(KNOWN.values(), ({ prices }) => prices?.[kind] ?? 0)));

/** As in `us.anthropic.claude-…`, or the ARN of an inference profile. */
export const isBedrockId = (id: string) => /(^|[./])anthropic\.claude-|^arn:aws[\w-]*:bedrock:/i.test(id);

/** Bedrock's ids name their routing, and all but `global.` cost more. Vertex's do not, so the worker adds its share. */
const BEDROCK_REGIONAL = /(^|\/)(?!global\.)([a-z-]+\.)?anthropic\.claude-/i;
const REGIONAL_FACTOR = 1.1;

function regional(prices: Prices): Prices {
  const raise = (usual: Rates) => eachRate((kind) => Math.round(usual[kind] * REGIONAL_FACTOR * 1e6) / 1e6);
  return { ...raise(prices), ...(prices.above && { above: { ...prices.above, ...raise(prices.above) } }) };
}

/** A Claude's id as Anthropic writes it, without what Bedrock, Vertex, gateways and dated snapshots change. */
export function claudeName(id: string): string | undefined {
  return /(?<![a-z])claude-[^/]*$/
    .exec(id.toLowerCase())?.[0]
    .replace(/([-@](\d{8}|latest|default))?(-v\d+(:\d+)?)?(:(beta|thinking)|\[1m])?$/, '')
    .replaceAll('.', '-')
    .replace(/^claude-(\d+(?:-\d+)?)-([a-z]+)$/, 'claude-$2-$1');
}

function builtIn(id: string, name: string | undefined): Model {
  if (!name) return { id, ...UNKNOWN };
  const model: Omit<Model, 'id'> = KNOWN.get(name) ?? {
    ...UNKNOWN,
    prices: DEAREST,
    caches: true,
    pricesAssumed: true,
  };
  return { id, ...model, prices: model.prices && BEDROCK_REGIONAL.test(id) ? regional(model.prices) : model.prices };
}

/** The model's name in the built-in tables, if this provider can serve such a model. */
export function builtInName(id: string, provider: ProviderName): string | undefined {
  if (provider === 'anthropic') return claudeName(id);
  return openaiName(id) ?? (provider === 'openai' ? undefined : claudeName(id));
}

function builtInAt(provider: ProviderName, id: string): Model {
  const name = builtInName(id, provider);
  if (provider === 'anthropic') return builtIn(id, name);
  const prices = OPENAI_PRICES.get(name ?? '');
  const model = prices ? { id, prices, ...OPENAI_LIMITS } : builtIn(id, name);
  const isOpenAI = provider === 'openai';
  return { ...model, provider, efforts: isOpenAI && prices ? EFFORTS : [], caches: isOpenAI };
}

/** The models that have a price at this provider: the table's, then the built-in ones. */
export function pricedModels(provider: ProviderName, table: PriceTable = {}): string[] {
  const own = { anthropic: KNOWN, openai: OPENAI_PRICES, 'openai-compatible': new Map() }[provider];
  return [...new Set([...Object.keys(table), ...own.keys()])];
}

export function entryFor(id: string, table: PriceTable, provider: ProviderName): PriceEntry | undefined {
  const entries = new Map(Object.entries(table));
  return entries.get(id) ?? entries.get(builtInName(id, provider) ?? id);
}

export function describeModel(id: string, table: PriceTable = {}, provider: ProviderName = 'anthropic'): Model {
  const entry = entryFor(id, table, provider);
  if (!entry) return builtInAt(provider, id);
  const { pricesAssumed: _assumed, ...model } = builtInAt(provider, id);
  const { contextWindow = model.window, maxOutput = model.maxOutput, ...given } = entry;
  // Other providers' discounts differ, so none is assumed.
  const cacheRead = provider === 'anthropic' ? entry.input / 10 : entry.input;
  return {
    ...model,
    window: contextWindow,
    maxOutput,
    prices: { ...rates(entry.input, cacheRead, entry.output), ...given },
  };
}

/** What a run must say about a model whose price is assumed. */
export function priceNotice({ id, prices, pricesAssumed }: Model): string | undefined {
  if (!pricesAssumed || !prices) return undefined;
  return (
    `No price is known for ${id}, so it is counted as the dearest Claude: $${prices.input} for a million tokens in ` +
    `and $${prices.output} out. Give its prices (\`prices\`) to make the budget go further.`
  );
}
