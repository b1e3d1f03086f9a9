import { z } from 'zod';
import type { SearchResult } from '../../models/provider.js';
import { ToolError } from '../../schema/errors.js';
import { CUT, PASSAGE_BREAK, type ToolOutput } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { joinRemarks, shorten } from './paging.js';
import { allowsDomain, describeDomains, isWebUrl, narrow, type Policy } from './policy.js';
import type { SearchEngine } from './search-engines.js';

const MAX_RESULTS = 10;

/** Engines mark their own cuts with an ellipsis, sometimes inside a word. */
function asLine(text: string, maxChars: number): string {
  return shorten(
    text
      .replace(/\s+/g, ' ')
      .trim()
      .replace(/\[(…|\.{3})\]|…|\.{3,}/g, CUT),
    maxChars,
  );
}

/** The results that the run may fetch, each page once, as URL, title and snippet on a line each. */
function formatResults(results: SearchResult[], policy: Policy): Map<string, string> {
  const entries = new Map<string, string>();
  for (const { title, url: address, snippet } of results) {
    const url = URL.parse(address);
    if (!url || !isWebUrl(url) || !allowsDomain(policy, url) || entries.has(url.href)) continue;
    entries.set(url.href, [url.href, asLine(title, 200), asLine(snippet, 500)].filter(Boolean).join('\n'));
  }
  return new Map([...entries].slice(0, MAX_RESULTS));
}

function present(entries: string[], policy: Policy, maxChars: number, remark = ''): ToolOutput {
  const scope = policy.domains ? `Only these domains are allowed: ${describeDomains(policy)}.` : '';
  if (!entries.length)
    return { text: '', note: joinRemarks(['No results. Try other words.', remark, scope], maxChars), empty: true };

  const note = (count: number) =>
    joinRemarks([`${count} of ${plural(entries.length, 'result')}. Read one with web_fetch.`, remark, scope], maxChars);
  const room = maxChars - note(entries.length).length - 1;
  // The break keeps a quote from running from one result into the next.
  const first = (count: number) => entries.slice(0, count).join(PASSAGE_BREAK);
  let count = entries.length;
  while (count > 1 && first(count).length > room) count--;
  return { text: shorten(first(count), room), note: note(count) };
}

export function webSearch(workerPolicy: Policy, engine: SearchEngine): Tool {
  return defineBuiltInTool(
    {
      name: 'web_search',
      description:
        'Searches the web and returns URLs, titles and snippets. Call it to find sources when you have no URL, ' +
        'then read the best ones with web_fetch.',
      schema: z.object({ query: z.string().trim().min(1).max(500) }),
      timeoutMs: 60_000,
      async run({ query }, context) {
        const policy = narrow(workerPolicy, context.domains);
        if (policy.domains?.length === 0) throw new ToolError(`the allowed domains are ${describeDomains(policy)}`);
        context.beforeSending?.({ to: 'the search engine' });
        const { results, remark } = await engine.search(query, policy.domains, context);
        const entries = formatResults(results, policy);
        context.vouchFor?.([...entries.keys()].map((address) => address.replace(/#.*/, '')));
        const origin = { kind: 'tool', call: `web_search ${JSON.stringify(query)}` } as const;
        return toolOutput({ ...present([...entries.values()], policy, context.maxChars, remark), origin });
      },
    },
    engine.helperUse,
  );
}
