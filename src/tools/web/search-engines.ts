import { unescape as percentDecode } from 'node:querystring';
import { z } from 'zod';
import type { SearchResult } from '../../models/provider.js';
import { describeRoute } from '../../platform/network/errors.js';
import { proxyFor } from '../../platform/network/proxy.js';
import { DoggedError, RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import type { BuiltInContext, HelperUse } from '../define.js';
import { download } from './download.js';
import { isWebUrl } from './policy.js';

export interface SearchEngine {
  helperUse?: HelperUse;
  /** `domains` is passed on as a wish. The caller enforces it. */
  search(query: string, domains: string[] | undefined, context: BuiltInContext): Promise<Found>;
}

interface Found {
  results: SearchResult[];
  /** What the model should know of them. */
  remark?: string;
}

const MAX_TOKENS = 1_000;
/** `max_tokens` bounds each of the model's turns: the search, a second one that is refused, and the reply. */
const MAX_TURNS = 3;

// The text of a result is encrypted. Only what the model cites comes back readable.
const promptFor = (query: string) => `Run one web search for exactly this query: ${JSON.stringify(query)}
Then, for each result, write one short sentence that cites its most relevant passage. Write nothing else.`;

function searchFailure(code: string): Error {
  const message = `the search failed: ${code.replaceAll('_', ' ')} (${code})`;
  return code === 'unavailable' || code === 'too_many_requests'
    ? new RetryableToolError(message)
    : new ToolError(message);
}

/** Those of the domains that the API's refusal names, because their sites keep its crawler out. */
function blockedAmong(domains: string[], { message }: Error): string[] {
  const named = /not accessible to our user agent: *\[([^\]]*)/i.exec(message)?.[1]?.split(/[\s,'"]+/) ?? [];
  return domains.filter((domain) => named.includes(domain));
}

async function askAnthropic(query: string, domains: string[] | undefined, context: BuiltInContext) {
  const { search, stopReason } = await context
    .askHelper({ prompt: promptFor(query), maxTokens: MAX_TOKENS, search: { domains } })
    .catch((error) => {
      if (!(error instanceof ToolError && /web.search.*(not enabled|disabled)/i.test(error.message))) throw error;
      throw new ToolError(
        'web search is turned off for this Anthropic organisation, so do not search again; web_fetch still works. ' +
          `The user can turn it on in the Console, or set a SearXNG URL. (${error.message})`,
      );
    });
  if (!search && stopReason === 'max_tokens')
    throw new ToolError('the helper model ran out of tokens before it searched');
  if (!search) throw new ToolError('no search was run for this query. Reword it');
  if ('error' in search) throw searchFailure(search.error);
  return search.results;
}

/** Searches with Anthropic's web search tool, in a small call of its own. */
export const anthropicSearch: SearchEngine = {
  helperUse: { inputTokens: 50_000, outputTokens: MAX_TURNS * MAX_TOKENS, searches: 1 },
  async search(query, domains, context) {
    let [left, remark] = [domains, ''];
    // A refusal costs nothing. An empty list is never sent, since it would allow every domain.
    while (left?.length !== 0) {
      try {
        return { results: await askAnthropic(query, left, context), remark };
      } catch (error) {
        const blocked = error instanceof ToolError ? blockedAmong(left ?? [], error) : [];
        if (!blocked.length) throw error;
        left = left?.filter((domain) => !blocked.includes(domain));
        const dropped = domains?.filter((domain) => !left?.includes(domain)) ?? [];
        remark = `Left out of web searches, for blocking Anthropic's crawler: ${oneLine(dropped.join(', '), 300)}.`;
        context.notify?.(remark);
      }
    }
    throw new ToolError(`no allowed domain can be searched, so do not search again; web_fetch still works. ${remark}`);
  },
};

const text = z.string().catch('');
const replySchema = z.object({
  results: z.array(z.object({ url: text, title: text, content: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).catch([]),
});

const ADVICE = new Map([
  [403, 'The user should add json to search.formats in its settings.yml'],
  [
    429,
    'Its limiter blocks programs. The user should set server.limiter to false in its settings.yml, ' +
      "or add this machine's address to pass_ip in its limiter.toml",
  ],
]);

function resultsOf(bytes: Buffer): SearchResult[] {
  let reply: z.output<typeof replySchema>;
  try {
    reply = replySchema.parse(JSON.parse(bytes.toString()));
  } catch {
    throw new ToolError('the SearXNG URL did not answer with search results in JSON. The user should check it');
  }
  if (!reply.results.length && reply.unresponsive_engines.length) {
    const engines = reply.unresponsive_engines.map((engine) => engine.join(': ')).join(', ');
    throw new RetryableToolError(`SearXNG found nothing, and some of its engines failed (${oneLine(engines, 200)})`);
  }
  return reply.results.map(({ url, title, content }) => ({ url, title, snippet: content }));
}

function queryFor(query: string, domains: string[] = []): string {
  // To SearXNG, a word that starts with one of these is a command, such as !!g for "redirect to Google".
  const words = query.replace(/(?<!\S)[!:<]\S*/g, '"$&"');
  return `${words} ${domains.map((domain) => `site:${domain}`).join(' OR ')}`.trim();
}

/** Searches with the operator's SearXNG, which is trusted at any address. */
export function searxng(baseUrl: string): SearchEngine {
  const endpoint = URL.parse(baseUrl);
  if (!endpoint || !isWebUrl(endpoint)) {
    throw new DoggedError(
      'usage',
      'The SearXNG URL is not valid: give an http or https URL, such as http://localhost:8888.',
    );
  }
  const headers: Record<string, string> = { accept: 'application/json' };
  if (endpoint.username) {
    const login = percentDecode(`${endpoint.username}:${endpoint.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
  }
  const path = endpoint.pathname.replace(/(\/search)?\/*$/, '/search');

  function admit(url: URL) {
    if (url.origin === endpoint?.origin) return () => {};
    throw new ToolError(`SearXNG redirects to ${url.origin}. The user should set its final URL`);
  }

  return {
    async search(query, domains, { signal }) {
      const url = new URL(endpoint.origin + path + endpoint.search);
      url.searchParams.set('q', queryFor(query, domains));
      url.searchParams.set('format', 'json');
      const { bytes } = await download(url, { admit, headers, signal }).catch((error) => {
        const advice = ADVICE.get(error.cause);
        if (!advice) throw error;
        const server = describeRoute('SearXNG', url.protocol === 'http:' ? proxyFor(url) : undefined);
        throw Object.assign(error, { message: `${server} answered HTTP ${error.cause}. ${advice}` });
      });
      return { results: resultsOf(bytes) };
    },
  };
}
