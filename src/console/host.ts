// What the process around the server is set up with.
import { createRequire } from 'node:module';
import { pricedModels } from '../models/catalog.js';
import type { Dogged, StartOptions } from '../runs/dogged.js';
import { checkRun } from '../runs/setup/check-run.js';
import type { Offer } from '../runs/setup/first-state.js';
import { allTools } from '../runs/setup/first-state.js';
import type { ServerInfo } from '../schema/api.js';
import { PRESETS } from '../schema/names.js';
import type { RunOptions } from '../schema/options.js';
import type { RunState } from '../workflows/rules/run/state.js';

export interface Host {
  root: string;
  /** Originals that hold secrets are handed out too. */
  allowSecrets?: boolean;
  worker: ServerInfo['worker'];
  advice?: string;
  /** What the queue's worker is expected to have. */
  offer?: Offer;
  /** The offer is that of a hosted worker, so no other tool exists. */
  isOfferComplete?: boolean;
  /** The model and its settings, for runs that do not choose another provider. */
  defaults?: RunOptions;
}

export const { version } = createRequire(import.meta.url)('../../package.json');

export function withDefaults<Input extends Pick<RunOptions, 'provider' | 'model'>>(
  { defaults = {} }: Host,
  input: Input,
): Input {
  const { provider = 'anthropic', model, prices } = defaults;
  if ((input.provider ?? provider) !== provider) return { prices, ...input };
  return (input.model ?? model) === model ? { ...defaults, ...input } : { provider, prices, ...input };
}

/** Throws what the run's first step would. */
export function planRun({ offer = { tools: [] }, isOfferComplete }: Host, input: StartOptions): RunState {
  return checkRun(input, offer, { complete: isOfferComplete });
}

export function describeServer(host: Host, dogged: Dogged): ServerInfo {
  const plan = (options: RunOptions) => planRun(host, withDefaults(host, { ...options, question: '?' }));
  return {
    version,
    root: host.root,
    taskQueue: dogged.taskQueue,
    model: plan({}).setup.model.id,
    models: pricedModels(host.defaults?.provider ?? 'anthropic', { ...host.offer?.prices, ...host.defaults?.prices }),
    presets: PRESETS.map((name) => ({ name, budget: plan({ preset: name }).budget })),
    tools: allTools(host.offer?.tools).map(({ name }) => name),
    worker: host.worker,
    advice: host.advice ?? null,
    temporalUrl: dogged.get('').url?.replace(/\/$/, '') ?? null,
  };
}
