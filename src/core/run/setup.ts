import { tooSmall } from '../budget/ceilings.js';
import {
  DEFAULT_HELPER_MODEL,
  DEFAULT_MODEL,
  describeModel,
  type Effort,
  type Model,
  type PriceTable,
} from '../budget/models.js';
import { MAX_SETUP_BYTES } from '../conversation/context.js';
import { CITATION_RULES, DELEGATE_DESCRIPTION, PRESET_PROMPTS } from '../conversation/prompts.js';
import { DoggedError } from '../errors.js';
import { jsonBytes } from '../text.js';
import { type Preset, type RunInput, type RunOptions, secondsOf } from './options.js';
import { DELEGATE } from './protocol.js';
import type { Budget } from './result.js';
import { addNotice, newState, type RunState, type Setup, type ToolSpec } from './state.js';

/** What a worker has to give a run. */
export interface Offer {
  tools: ToolSpec[];
  prices?: PriceTable;
  helperModel?: string;
}

const PRESET_DEFAULTS: Record<Preset, RunOptions> = {
  research: {},
  plan: {},
  code: { tools: ['read_file', 'grep', 'list_dir'], maxSteps: 20, maxTokens: 150_000 },
};

const DELEGATE_TOOL: ToolSpec = {
  name: DELEGATE,
  description: DELEGATE_DESCRIPTION,
  inputSchema: { type: 'object', properties: { question: { type: 'string' } }, required: ['question'] },
};

const refuse = (message: string) => new DoggedError('usage', message);

/** The ceilings that a run with these options asks for. */
export function budgetOf(options: RunOptions): Budget {
  const defaults = PRESET_DEFAULTS[options.preset ?? 'research'];
  return {
    steps: options.maxSteps ?? defaults.maxSteps ?? 50,
    tokens: options.maxTokens ?? defaults.maxTokens ?? null,
    usd: options.maxUsd ?? 2,
    seconds: options.maxTime === undefined ? null : secondsOf(options.maxTime),
  };
}

function chooseTools(options: RunOptions, offered: ToolSpec[]): ToolSpec[] {
  const all = [...offered, DELEGATE_TOOL];
  const names = all.map((tool) => tool.name);
  const wanted = options.tools ?? PRESET_DEFAULTS[options.preset ?? 'research'].tools ?? names;
  const unknown = [...wanted, ...(options.approve ?? [])].filter((name) => !names.includes(name));
  if (unknown.length > 0)
    throw refuse(`The worker has no tool named ${unknown.join(', ')}. It has ${names.join(', ')}.`);
  return all
    .filter((tool) => wanted.includes(tool.name))
    .map((tool) => (options.approve?.includes(tool.name) ? { ...tool, approval: true } : tool));
}

export function checkEffort(model: Model, effort: Effort | undefined): void {
  if (effort === undefined || model.efforts.includes(effort)) return;
  const takes = model.efforts.length > 0 ? `takes ${model.efforts.join(', ')}` : 'is not known to take one';
  throw refuse(`The effort "${effort}" cannot be used: ${model.id} ${takes}.`);
}

/** A dollar cap cannot be kept without prices. One that the user asked for is refused, and any other is dropped. */
export function checkPriced(state: RunState, askedForCap: boolean): void {
  const { model } = state.setup;
  if (model.prices) return;
  const cause = `No price is known for ${model.id}`;
  if (askedForCap)
    throw refuse(`${cause}, so a dollar cap cannot be kept. Give its prices (\`prices\`), or cap tokens.`);
  state.budget.usd = null;
  addNotice(state, `${cause}, so there is no dollar cap and its cost shows as zero.`);
}

/** The first state of a run. Throws a usage error for settings that cannot work. */
export function firstState(input: RunInput, offer: Offer, extras: Pick<Setup, 'memory' | 'trace'> = {}): RunState {
  const prices = { ...offer.prices, ...input.prices };
  const limit = input.repeatLimit ?? 3;
  const setup: Setup = {
    system: `${input.system ?? PRESET_PROMPTS[input.preset ?? 'research']}\n\n${CITATION_RULES}`,
    tools: chooseTools(input, offer.tools),
    model: describeModel(input.model ?? DEFAULT_MODEL, prices),
    helperModel: describeModel(offer.helperModel ?? DEFAULT_HELPER_MODEL, prices),
    effort: input.effort,
    contextTokens: input.contextTokens ?? 150_000,
    resultChars: input.resultChars ?? 8000,
    parallelCalls: input.parallelCalls ?? 8,
    repeats: { limit, window: input.repeatWindow ?? Math.max(10, limit) },
    approvalTimeoutMs:
      input.approvalTimeout === undefined ? undefined : Math.ceil(secondsOf(input.approvalTimeout) * 1000),
    domains: input.domains,
    ...extras,
  };
  checkEffort(setup.model, setup.effort);
  if (setup.repeats.window < limit) throw refuse('The repeat window must be at least the repeat limit.');
  if (jsonBytes(setup) > MAX_SETUP_BYTES) {
    throw refuse(`The system prompt and the tools take over ${MAX_SETUP_BYTES} bytes. Choose fewer tools (\`tools\`).`);
  }
  const state = newState({
    question: input.question,
    setup,
    budget: budgetOf(input),
    startedAt: new Date().toISOString(),
  });
  checkPriced(state, input.maxUsd !== undefined);
  const shortfall = tooSmall(state);
  if (shortfall) throw refuse(shortfall);
  return state;
}
