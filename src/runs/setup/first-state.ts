import { priceNotice } from '../../models/catalog.js';
import { DoggedError } from '../../schema/errors.js';
import { durationSeconds } from '../../schema/fields.js';
import { COLUMN_TYPES, type Preset } from '../../schema/names.js';
import type { PriceTable, RunInput, RunOptions } from '../../schema/options.js';
import type { Budget } from '../../schema/result.js';
import type { HelperModels } from '../../schema/worker-options.js';
import { reserveForReview, tooSmall } from '../../workflows/rules/budget/ceilings.js';
import { MAX_SETUP_BYTES } from '../../workflows/rules/conversation/context.js';
import { describeBudget } from '../../workflows/rules/conversation/prompts.js';
import { DELEGATE } from '../../workflows/rules/run/protocol.js';
import { addNotice, newState, type RunState, type Setup, type ToolSpec } from '../../workflows/rules/run/state.js';
import { jsonBytes } from '../../workflows/rules/text.js';
import {
  checkEffort,
  checkRoom,
  chooseHelper,
  chooseModel,
  dropHostedSearch,
  isCramped,
  providerHint,
} from './model-choice.js';
import {
  COMPACTION_INSTRUCTION,
  DELEGATE_DESCRIPTION,
  FORMAT_INSTRUCTION,
  reviewInstruction,
  SUB_AGENT_BRIEF,
  SURVEY_DESCRIPTION,
  sharedPrompt,
  shortPrompt,
} from './system-prompt.js';

/** What a worker has to give a run. */
export interface Offer {
  tools: ToolSpec[];
  prices?: PriceTable;
  helperModel?: HelperModels;
  heartbeatTimeoutMs?: number;
}

const PRESET_DEFAULTS: Record<Preset, RunOptions> = {
  research: {},
  plan: {},
  deep: { maxSteps: 300, maxUsd: 10, resultChars: 12_000 },
  code: {
    tools: ['read_file', 'grep', 'search_files', 'list_dir', 'git_log', 'git_show', 'git_blame'],
    maxSteps: 20,
  },
};

const DELEGATE_TOOL: ToolSpec = {
  name: DELEGATE,
  description: DELEGATE_DESCRIPTION,
  optional: true,
  inputSchema: { type: 'object', properties: { question: { type: 'string' } }, required: ['question'] },
};

export const SURVEY_TOOL: ToolSpec = {
  name: 'survey',
  description: SURVEY_DESCRIPTION,
  optional: true,
  usesRoot: true,
  surveys: true,
  inputSchema: {
    type: 'object',
    properties: {
      files: { type: 'string', description: 'A glob. Default: all files' },
      rows: { type: 'string', description: 'In place of files: a table, each of whose rows is an item' },
      columns: {
        type: 'array',
        items: {
          type: 'object',
          properties: {
            name: { type: 'string' },
            question: { type: 'string' },
            type: { type: 'string', enum: COLUMN_TYPES },
            choices: { type: 'array', items: { type: 'string' } },
          },
          required: ['name', 'question'],
        },
      },
    },
    required: ['columns'],
  },
};

/** A worker's tools, and those that are workflows. A user's `survey` takes the place of the built-in one. */
export const allTools = (offered: ToolSpec[] = []) => [
  ...offered,
  ...(offered.some(({ name }) => name === SURVEY_TOOL.name) ? [] : [SURVEY_TOOL]),
  DELEGATE_TOOL,
];

const defaultsFor = ({ preset = 'research' }: RunOptions) => PRESET_DEFAULTS[preset];

const refuse = (message: string) => new DoggedError('usage', message);

/** The ceilings that a run with these options asks for. */
export function requestedBudget(options: RunOptions): Budget {
  const defaults = defaultsFor(options);
  return {
    steps: options.maxSteps ?? defaults.maxSteps ?? 50,
    tokens: options.maxTokens ?? null,
    usd: options.maxUsd ?? defaults.maxUsd ?? 2,
    seconds: options.maxTime === undefined ? null : durationSeconds(options.maxTime),
  };
}

function chooseTools(options: RunOptions, offered: ToolSpec[]): ToolSpec[] {
  const all = allTools(offered);
  const names = all.map((tool) => tool.name);
  const wanted = options.tools ?? defaultsFor(options).tools ?? names;
  const unknown = [...(options.tools ?? []), ...(options.approve ?? [])].filter((name) => !names.includes(name));
  if (unknown.length > 0)
    throw refuse(`The worker has no tool named ${unknown.join(', ')}. It has ${names.join(', ')}.`);
  const chosen = all
    .filter((tool) => wanted.includes(tool.name))
    .map((tool) => (options.approve?.includes(tool.name) ? { ...tool, approval: true } : tool));
  // A tool that also fetches must be no way round a choice to go without fetching, or to approve each fetch.
  const mayFetch = (tool: ToolSpec) =>
    chosen.some(({ reads, approval }) => reads === 'url' && (!approval || tool.approval));
  return chosen.map((tool) =>
    tool.alsoFetches && !mayFetch(tool) ? { ...tool, alsoFetches: 'never', sendsOut: false } : tool,
  );
}

/** A dollar cap cannot be kept without prices. One that was asked for or inherited is refused; the default is dropped. */
export function checkPriced(state: RunState, mustKeepCap: boolean): void {
  const { model, helperModel } = state.setup;
  for (const notice of [model, helperModel].flatMap((each) => priceNotice(each) ?? [])) addNotice(state, notice);
  if (model.prices) return;
  const cause = `No price is known for ${model.id}`;
  if (mustKeepCap)
    throw refuse(
      `${cause}, so a dollar cap cannot be kept. Give its prices (\`prices\`)${state.ledger.steps === 0 ? ', or cap tokens' : ''}.${providerHint(model)}`,
    );
  state.budget.usd = null;
  addNotice(state, `${cause}, so there is no dollar cap and its cost shows as zero.${providerHint(model)}`);
}

/** What only the worker that begins a run can tell it. */
export interface Surroundings extends Pick<Setup, 'memory' | 'trace' | 'root'> {
  overview?: string;
}

/** The first state of a run. Throws a usage error for settings that cannot work. */
export function firstState(input: RunInput, offer: Offer, surroundings: Surroundings = {}): RunState {
  const state = fullState(input, offer, surroundings);
  checkPriced(state, input.maxUsd !== undefined);
  dropHostedSearch(state, [...(input.tools ?? []), ...(input.approve ?? [])]);
  if (tooSmall(state)) trim(state, input, 'budget');
  else if (isCramped(state.setup)) trim(state, input, 'context window');
  checkRoom(state.setup);
  const shortfall = tooSmall(state);
  if (shortfall) throw refuse(shortfall);
  reserveForReview(state);
  return state;
}

/** Every request carries the prompt and the tools, so a very small budget or window gets fewer of both rather than a refusal. */
function trim(state: RunState, { system, tools: named = [], approve = [] }: RunInput, small: string): void {
  const { setup } = state;
  const dropped = setup.tools
    .filter(({ name, optional }) => optional && ![...named, ...approve].includes(name))
    .map(({ name }) => name);
  setup.tools = setup.tools.filter(({ name }) => !dropped.includes(name));
  setup.system = shortPrompt({
    system,
    startedAt: state.startedAt,
    sendsOut: setup.tools.some((tool) => tool.sendsOut),
  });
  setup.subAgents = undefined;
  const without = dropped.length > 0 ? `, and without ${dropped.join(', ')}` : '';
  addNotice(state, `The ${small} is very small, so the run works with a short prompt${without}.`);
}

function fullState(input: RunInput, offer: Offer, { overview, root, ...extras }: Surroundings): RunState {
  const prices = { ...offer.prices, ...input.prices };
  const model = chooseModel(input, prices);
  const limit = input.repeatLimit ?? 3;
  const defaults = defaultsFor(input);
  const budget = requestedBudget(input);
  const startedAt = new Date().toISOString();
  const tools = chooseTools(input, offer.tools);
  const usesRoot = tools.some((tool) => tool.usesRoot);
  const shared = sharedPrompt({
    preset: input.preset ?? 'research',
    system: input.system,
    startedAt,
    overview: usesRoot ? overview : undefined,
    surveys: tools.some((tool) => tool.surveys),
    sendsOut: tools.some((tool) => tool.sendsOut),
    charts: tools.some(({ name }) => name === 'sql'),
  });
  const setup: Setup = {
    system: `${shared}\n${describeBudget(budget)}`,
    subAgents: { sharedChars: shared.length, brief: SUB_AGENT_BRIEF },
    compaction: { instruction: COMPACTION_INSTRUCTION },
    review: input.review === false ? undefined : { instruction: reviewInstruction(input) },
    splices: true,
    output: input.schema && { instruction: FORMAT_INSTRUCTION, schema: input.schema },
    tools,
    model,
    helperModel: chooseHelper(model, offer.helperModel, prices),
    effort: input.effort,
    reportTokens: 32_768,
    contextTokens: input.contextTokens ?? 150_000,
    resultChars: input.resultChars ?? defaults.resultChars ?? 8000,
    parallelCalls: input.parallelCalls ?? 8,
    repeats: { limit, window: input.repeatWindow ?? Math.max(10, limit) },
    approvalTimeoutMs:
      input.approvalTimeout === undefined ? undefined : Math.ceil(durationSeconds(input.approvalTimeout) * 1000),
    domains: input.domains,
    root: usesRoot ? root : undefined,
    tags: input.tags,
    heartbeatTimeoutMs: offer.heartbeatTimeoutMs,
    ...extras,
  };
  checkEffort(setup.model, setup.effort);
  if (setup.repeats.window < limit) throw refuse('The repeat window must be at least the repeat limit.');
  if (jsonBytes(setup) > MAX_SETUP_BYTES) {
    throw refuse(`The system prompt and the tools take over ${MAX_SETUP_BYTES} bytes. Choose fewer tools (\`tools\`).`);
  }
  return newState({ question: input.question, setup, budget, startedAt });
}
