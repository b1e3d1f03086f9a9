// Which models a run gets, and what its provider and its window rule out.
import { builtInName, DEFAULT_MODELS, describeModel, entryFor, isBedrockId, providerOf } from '../../models/catalog.js';
import { DoggedError } from '../../schema/errors.js';
import { type Effort, type Model, PROVIDERS } from '../../schema/model.js';
import type { PriceTable, RunOptions } from '../../schema/options.js';
import type { HelperModels } from '../../schema/worker-options.js';
import { likelyPrompt } from '../../workflows/rules/conversation/context.js';
import { addNotice, type RunState, type Setup } from '../../workflows/rules/run/state.js';

type ModelChoice = Pick<RunOptions, 'provider' | 'model' | 'contextWindow'>;

/** The models that have classifiers, each with the nearest that has none. Bedrock's and Vertex's own ids get none. */
const FALLBACKS: [RegExp, string][] = [
  [/^claude-(fable|mythos|opus)-5(-\d)?$/, 'claude-opus-4-8'],
  [/^claude-sonnet-5-\d$/, 'claude-sonnet-5'],
  [/^claude-haiku-5-\d$/, 'claude-haiku-4-5'],
];

const refuse = (message: string) => new DoggedError('usage', message);

export function withWindow(model: Model, window = model.window): Model {
  // Other servers count the reply against the window.
  const maxOutput = model.provider ? Math.min(model.maxOutput, Math.floor(window / 2)) : model.maxOutput;
  return { ...model, window, maxOutput };
}

/** `usualWindow` is for a model on a compatible server whose own window is not known. */
export function chooseModel(choice: ModelChoice, prices: PriceTable = {}, usualWindow?: number): Model {
  const { provider = 'anthropic', model: id = DEFAULT_MODELS[provider]?.main, contextWindow } = choice;
  if (id === undefined) throw refuse(`The provider ${provider} has no default model. Name one with \`model\`.`);
  const fallback = provider === 'anthropic' && FALLBACKS.find(([family]) => family.test(id))?.[1];
  const model = {
    ...describeModel(id, prices, provider),
    ...(fallback && { fallback: describeModel(fallback, prices) }),
  };
  const isKnown = contextWindow ?? entryFor(id, prices, provider)?.contextWindow ?? builtInName(id, provider);
  if (isKnown || provider !== 'openai-compatible') return withWindow(model, contextWindow);
  if (usualWindow) return withWindow(model, usualWindow);
  throw refuse(
    `Say how many tokens of context the server gives ${id}, with \`contextWindow\`. ` +
      'Some servers, such as Ollama, drop messages that do not fit and say nothing.',
  );
}

/** Bedrock has ids of its own, and a server with an unknown model may have no other. The model is then its own helper. */
export function chooseHelper(model: Model, given: HelperModels | undefined, prices?: PriceTable): Model {
  const provider = providerOf(model);
  const hasDefault = provider === 'anthropic' ? !isBedrockId(model.id) : builtInName(model.id, provider) !== undefined;
  const named = typeof given === 'string' ? given : given?.[provider];
  const id = named ?? (hasDefault ? DEFAULT_MODELS[provider]?.helper : undefined) ?? model.id;
  return id === model.id ? model : chooseModel({ provider, model: id }, prices, model.window);
}

/** What another provider's unknown model takes is for its server to say. */
const takesEffort = (model: Model, effort: Effort) =>
  model.efforts.includes(effort) || (model.provider !== undefined && model.efforts.length === 0);

export function checkEffort(model: Model, effort: Effort | undefined): void {
  if (effort === undefined || takesEffort(model, effort)) return;
  const takes = model.efforts.length > 0 ? `takes ${model.efforts.join(', ')}` : 'is not known to take one';
  throw refuse(`The effort "${effort}" cannot be used: ${model.id} ${takes}.`);
}

/** A sentence for an unknown model that looks like another provider's. */
export function providerHint(model: Model): string {
  const home = PROVIDERS.find((provider) => builtInName(model.id, provider));
  return home && home !== providerOf(model) ? ` To run it at ${home}, set \`provider\` to ${home}.` : '';
}

/** Only Claude can search, and not on Bedrock. */
export function dropHostedSearch(state: RunState, named: string[] = []): void {
  const { setup } = state;
  const search = setup.tools.find((tool) => tool.helperUse?.searches);
  const host = setup.helperModel.provider ?? (isBedrockId(setup.helperModel.id) ? 'Bedrock' : undefined);
  if (!search || !host) return;
  const cause = `On ${host}, ${search.name} needs a worker with a SearXNG server (\`searxngUrl\`)`;
  if (named.includes(search.name)) throw refuse(`${cause}.`);
  setup.tools = setup.tools.filter((tool) => tool !== search);
  addNotice(state, `${cause}, so the run goes without it.`);
}

/** The least window that leaves a run as much room again as its prompt and tools take. */
const leastWindow = (setup: Setup) => Math.ceil(likelyPrompt(setup) / 500) * 1000;

/** Anthropic's API refuses what does not fit, which teaches a run its window. Other servers may not. */
export const isCramped = (setup: Setup) =>
  setup.model.provider !== undefined && setup.model.window < leastWindow(setup);

export function checkRoom(setup: Setup): void {
  if (!isCramped(setup)) return;
  throw refuse(
    `A context window of ${setup.model.window} tokens is too small for the run's prompt and tools. Give the server, ` +
      `and \`contextWindow\`, at least ${leastWindow(setup)}, or start a run with fewer tools (\`tools\`).`,
  );
}
