// From flags to a run's input, checked before anything is started.
import { openToolbox, specOf } from '../activities/tools/toolbox.js';
import { narrow } from '../activities/tools/web/policy.js';
import { parseRunInput, type RunOptions } from '../core/run/options.js';
import { DELEGATE } from '../core/run/protocol.js';
import { firstState, type Offer } from '../core/run/setup.js';
import type { RunState } from '../core/run/state.js';
import type { StartOptions } from '../runs/dogged.js';
import { parseId } from '../runs/launch.js';
import { readSetting } from '../temporal/environment.js';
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

/** The tools that a run names and the offer lacks. */
export function toolsBeyond(
  offer: Offer,
  { tools = [], approve = [] }: Pick<RunOptions, 'tools' | 'approve'>,
): string[] {
  const known = [DELEGATE, ...offer.tools.map(({ name }) => name)];
  return [...new Set([...tools, ...approve])].filter((name) => !known.includes(name));
}

/**
 * Throws what the run's first step would. Unless the offer is `complete`, tools that it lacks are taken on trust, as
 * only the worker knows them.
 */
export function checkRun({ id, ...options }: StartOptions, offer: Offer, { complete = false } = {}): RunState {
  if (id !== undefined) parseId(id);
  const input = parseRunInput(options);
  narrow({ hosts: [] }, input.domains);
  const trusted = (complete ? [] : toolsBeyond(offer, input)).map((name) => ({
    name,
    description: '',
    inputSchema: {},
  }));
  // Only the worker knows, too, whether it has a search engine that needs no helper model.
  const known = complete ? offer.tools : offer.tools.map(({ helperUse: _use, ...tool }) => tool);
  return firstState(input, { ...offer, tools: [...known, ...trusted] });
}
