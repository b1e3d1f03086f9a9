import type { WorkerSettings } from '../../schema/worker-options.js';
import type { Tool } from '../define.js';
import { webFetch } from './fetch-tool.js';
import { createPolicy } from './policy.js';
import { anthropicSearch, searxng } from './search-engines.js';
import { webSearch } from './search-tool.js';

/** `web_fetch` and `web_search`. Throws for an option that is not valid. */
export function webTools(settings: WorkerSettings, allowSecrets = false): Tool[] {
  const { allowHosts, allowDomains, searxngUrl, browser } = settings;
  const policy = createPolicy(allowHosts, allowDomains);
  const tools = [
    webFetch(policy, allowSecrets, browser),
    webSearch(policy, searxngUrl ? searxng(searxngUrl) : anthropicSearch),
  ];
  return tools.map((tool) => ({ ...tool, readsPrivate: false, sendsOut: true, namesDestination: true }));
}
