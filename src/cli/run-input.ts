// From flags to a run's input, checked before anything is started.

import type { StartOptions } from '../runs/dogged.js';
import type { Offer } from '../runs/setup/first-state.js';
import { parseWith } from '../schema/fields.js';
import { inputSchema } from '../schema/options.js';
import { openToolbox, specOf } from '../tools/toolbox.js';
import { givenValues, type RunFlags, runOptions, type ServerFlags, type WorkerFlags } from './flags.js';
import { readPrices, readSchema, readText } from './input.js';
import { mergeOptions, type Settings } from './settings.js';

export async function readRunOptions(flags: RunFlags & WorkerFlags): Promise<Omit<StartOptions, 'question'>> {
  return {
    ...givenValues(flags, runOptions()),
    ...(flags.system !== undefined && { system: await readText(flags.system) }),
    ...(flags.prices !== undefined && { prices: await readPrices(flags.prices) }),
    ...(flags.schema !== undefined && { schema: await readSchema(flags.schema) }),
    // The run keeps the limit whichever worker serves it.
    ...(flags.allowDomains && { domains: flags.allowDomains }),
  };
}

export async function readServerTerms(flags: ServerFlags) {
  const { schema: _schema, ...defaults } = await readRunOptions(flags);
  return { defaults, maxTotalUsd: parseWith(inputSchema.shape.maxUsd, flags.maxTotalUsd, '--max-total-usd') };
}

/** What a worker with these settings would offer, apart from the tools of MCP servers. */
export async function expectedOffer(settings: Settings): Promise<Offer> {
  const options = mergeOptions(settings);
  const { tools } = await openToolbox({ ...options, mcpServers: undefined });
  return { tools: tools.map(specOf), prices: options.prices, helperModel: options.helperModel };
}

export { checkRun, checkSurvey, toolsBeyond } from '../runs/setup/check-run.js';
