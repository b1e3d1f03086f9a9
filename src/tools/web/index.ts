import type { Tool } from '../define.js';
import { webFetch } from './fetch-tool.js';
import { createPolicy } from './policy.js';
import { anthropicSearch, searxng } from './search-engines.js';
import { webSearch } from './search-tool.js';

export interface WebOptions {
  /** Hosts, as HOST[:PORT], that may be fetched although their address is not public. */
  allowHosts?: string[];
  /** If any are given, only these domains and their subdomains are fetched and searched. */
  allowDomains?: string[];
  /** Search with this SearXNG instead of Anthropic's web search. */
  searxngUrl?: string;
}

/** `web_fetch` and `web_search`. Throws for an option that is not valid. */
export function webTools({ allowHosts, allowDomains, searxngUrl }: WebOptions, allowSecrets = false): Tool[] {
  const policy = createPolicy(allowHosts, allowDomains);
  const tools = [webFetch(policy, allowSecrets), webSearch(policy, searxngUrl ? searxng(searxngUrl) : anthropicSearch)];
  return tools.map((tool) => ({ ...tool, readsPrivate: false, sendsOut: true, namesDestination: true }));
}
