// From flags to a run's input, checked before anything is started.

import { readSetting } from '../platform/environment.js';
import type { StartOptions } from '../runs/dogged.js';
import type { Offer } from '../runs/setup/first-state.js';
import { openToolbox, specOf } from '../tools/toolbox.js';
import { givenValues, type RunFlags, runOptions, type WorkerFlags } from './flags.js';
import { readPrices, readSchema, readText } from './input.js';
import type { Settings } from './settings.js';

export async function readRunOptions(flags: RunFlags & WorkerFlags): Promise<Omit<StartOptions, 'question'>> {
  const { tag, ...given } = givenValues(flags, runOptions());
  return {
    ...given,
    ...(tag !== undefined && { tags: flags.tag }),
    ...(flags.system !== undefined && { system: await readText(flags.system) }),
    ...(flags.prices !== undefined && { prices: await readPrices(flags.prices) }),
    ...(flags.schema !== undefined && { schema: await readSchema(flags.schema) }),
    // The run keeps the limit whichever worker serves it.
    ...(flags.allowDomain && { domains: flags.allowDomain }),
  };
}

/** What a worker with these settings would offer, apart from the tools of MCP servers. */
export async function expectedOffer({ flags, config, root }: Settings): Promise<Offer> {
  const searxngUrl = flags.searxngUrl ?? config.searxngUrl ?? readSetting(process.env, 'DOGGED_SEARXNG_URL');
  const { tools } = await openToolbox({ root, tools: config.tools, allowHosts: flags.allowHost, searxngUrl });
  return { tools: tools.map(specOf), prices: config.prices, helperModel: flags.helperModel ?? config.helperModel };
}

export { checkRun, toolsBeyond } from '../runs/setup/check-run.js';
