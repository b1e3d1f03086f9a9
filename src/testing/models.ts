import { CHAT_SERVERS } from './chat-servers.js';
import { HttpError } from './errors.js';
import type { ErrorReply, ScriptedModelOptions } from './types.js';

export const THINKING_TYPES = ['adaptive', 'enabled', 'disabled', 'between_tools'] as const;
export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
type ThinkingType = (typeof THINKING_TYPES)[number];
type Effort = (typeof EFFORTS)[number];

/** Dollars per million tokens. */
interface Prices {
  input: number;
  cacheRead: number;
  output: number;
}

export interface Model {
  id: string;
  claude: boolean;
  /** Served over OpenAI's protocols. */
  openai?: boolean;
  contextWindow: number;
  maxOutput: number;
  prices: Prices;
  longPrompt?: { above: number; prices: Prices };
  /** Served by a regional endpoint. */
  regional?: boolean;
  /** Present if it cannot see: what its server answers to a picture. */
  textOnly?: ErrorReply;
  cacheMinimum: number;
  /** The first is the default. */
  thinkingTypes: readonly ThinkingType[];
  defaultDisplay: 'omitted' | 'summarized';
  efforts: readonly Effort[];
  defaultEffort: Effort;
  bindsThinking: boolean;
  allowsForcedTool: boolean;
  allowsSystemRole: boolean;
  allowsPrefill: boolean;
}

type Traits = Omit<Model, 'id' | 'prices'>;

const CURRENT: Traits = {
  claude: true,
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  cacheMinimum: 512,
  thinkingTypes: ['adaptive'],
  defaultDisplay: 'omitted',
  efforts: EFFORTS,
  defaultEffort: 'medium',
  bindsThinking: true,
  allowsForcedTool: false,
  allowsSystemRole: true,
  allowsPrefill: false,
};

const OLDER: Traits = {
  ...CURRENT,
  cacheMinimum: 1024,
  thinkingTypes: ['adaptive', 'disabled'],
  defaultEffort: 'high',
  bindsThinking: false,
  allowsForcedTool: true,
};

const VERSION_4_6: Traits = {
  ...OLDER,
  thinkingTypes: ['disabled', 'adaptive', 'enabled'],
  defaultDisplay: 'summarized',
  efforts: ['low', 'medium', 'high', 'max'],
  allowsSystemRole: false,
};

const OLDEST: Traits = {
  ...OLDER,
  contextWindow: 200_000,
  maxOutput: 64_000,
  cacheMinimum: 4096,
  thinkingTypes: ['disabled', 'enabled'],
  defaultDisplay: 'summarized',
  efforts: [],
  allowsSystemRole: false,
  allowsPrefill: true,
};

const usd = (input: number, cacheRead: number, output: number): Prices => ({ input, cacheRead, output });

// As of December 2026. Kept apart from the agent's own table on purpose, so that each checks the other.
const CLAUDE: Model[] = [
  { ...CURRENT, id: 'claude-sonnet-5-6', prices: usd(2, 0.1, 10) },
  { ...CURRENT, id: 'claude-opus-5-6', prices: usd(4, 0.2, 20) },
  { ...CURRENT, id: 'claude-fable-5-2', prices: usd(8, 0.2, 40), defaultEffort: 'high' },
  { ...CURRENT, id: 'claude-mythos-5-2', prices: usd(8, 0.2, 40), defaultEffort: 'high' },
  { ...CURRENT, id: 'claude-fable-5-1', prices: usd(10, 0.25, 50), defaultEffort: 'high' },
  { ...CURRENT, id: 'claude-mythos-5-1', prices: usd(10, 0.25, 50), defaultEffort: 'high' },
  { ...OLDER, id: 'claude-fable-5', prices: usd(10, 1, 50), thinkingTypes: ['adaptive'] },
  { ...OLDER, id: 'claude-mythos-5', prices: usd(10, 1, 50), thinkingTypes: ['adaptive'] },
  {
    ...CURRENT,
    id: 'claude-haiku-5-5',
    prices: usd(0.1, 0.01, 0.5),
    longPrompt: { above: 100_000, prices: usd(0.5, 0.05, 2.5) },
    thinkingTypes: ['adaptive', 'disabled'],
    allowsForcedTool: true,
  },
  {
    ...CURRENT,
    id: 'claude-sonnet-5-5',
    prices: usd(2, 0.1, 10),
    thinkingTypes: ['adaptive', 'between_tools'],
    defaultEffort: 'high',
  },
  { ...CURRENT, id: 'claude-opus-5-5', prices: usd(4, 0.2, 20) },
  { ...OLDER, id: 'claude-sonnet-5', prices: usd(2, 0.2, 10), allowsSystemRole: false },
  { ...OLDER, id: 'claude-opus-5', prices: usd(5, 0.5, 25), cacheMinimum: 512 },
  { ...OLDER, id: 'claude-opus-4-8', prices: usd(5, 0.5, 25), thinkingTypes: ['disabled', 'adaptive'] },
  { ...OLDER, id: 'claude-opus-4-7', prices: usd(5, 0.5, 25), thinkingTypes: ['disabled', 'adaptive'] },
  { ...VERSION_4_6, id: 'claude-opus-4-6', prices: usd(5, 0.5, 25) },
  { ...VERSION_4_6, id: 'claude-sonnet-4-6', prices: usd(3, 0.3, 15) },
  { ...OLDEST, id: 'claude-opus-4-5', prices: usd(5, 0.5, 25) },
  { ...OLDEST, id: 'claude-haiku-4-5', prices: usd(1, 0.1, 5) },
];

const OVER_OPENAI: Traits = {
  ...CURRENT,
  claude: false,
  openai: true,
  contextWindow: 922_000,
  cacheMinimum: 1024,
  bindsThinking: false,
};

function gpt(id: string, prices: Prices, long: Prices): Model {
  return { ...OVER_OPENAI, id, prices, longPrompt: { above: 272_000, prices: long } };
}

const GPT = [
  gpt('gpt-6.3-astra', usd(8, 0.4, 40), usd(16, 0.8, 60)),
  gpt('gpt-6.2-sol', usd(2, 0.1, 10), usd(4, 0.2, 15)),
  gpt('gpt-6.1-terra', usd(1, 0.05, 5), usd(2, 0.1, 7.5)),
  gpt('gpt-6-luna', usd(0.1, 0.01, 0.5), usd(0.2, 0.02, 0.75)),
];

export const isGpt = ({ id }: Model) => GPT.some((model) => model.id === id);

/** As a gateway names it, such as `anthropic/claude-sonnet-5.6`. */
export const isHostedClaude = ({ id }: Model) => id.includes('claude');

export function listModels(options: ScriptedModelOptions, api: 'anthropic' | 'openai'): Model[] {
  const { models = {}, aliases = {}, contextWindow, chatServer = 'openai' } = options;
  const traits = api === 'openai' ? { ...OVER_OPENAI, contextWindow: OLDEST.contextWindow } : OLDEST;
  const others = Object.entries(models).map(
    ([id, { input, output, cacheRead = input, vision = true }]): Model => ({
      ...traits,
      id,
      claude: false,
      textOnly: vision ? undefined : CHAT_SERVERS[chatServer].textOnly,
      prices: usd(input, cacheRead, output),
    }),
  );
  const named = [...others, ...CLAUDE, ...GPT];
  const renamed = Object.entries(aliases).map(([id, { model, regional }]) => ({
    ...findModel(named, model),
    id,
    regional,
  }));
  const served = [...renamed, ...named].filter((model) => Boolean(model.openai) === (api === 'openai'));
  return served.map((model) => ({ ...model, contextWindow: contextWindow ?? model.contextWindow }));
}

export function findModel(models: Model[], id: string): Model {
  const model = models.find((candidate) => candidate.id === id);
  if (!model) throw new HttpError({ status: 404, message: `model: ${id}` });
  return model;
}

/** The model as `GET /v1/models` shows it. */
export function describeModel(model: Model) {
  const support = (all: readonly string[], supported: readonly string[]) =>
    Object.fromEntries(all.map((name) => [name, { supported: supported.includes(name) }]));
  const capabilities = {
    thinking: { supported: true, types: support(THINKING_TYPES, model.thinkingTypes) },
    effort: { supported: model.efforts.length > 0, ...support(EFFORTS, model.efforts) },
    citations: { supported: true },
    server_tools: { supported: true, web_search: { supported: true } },
  };
  return {
    type: 'model',
    id: model.id,
    display_name: `${model.id} (scripted)`,
    created_at: new Date(0).toISOString(),
    lifecycle: 'active',
    deprecated_at: null,
    retires_at: null,
    max_input_tokens: model.contextWindow,
    max_tokens: model.maxOutput,
    capabilities: model.claude ? capabilities : null,
  };
}
