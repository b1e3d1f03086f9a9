import { unescape as percentDecode } from 'node:querystring';
import { z } from 'zod';
import type { SearchResult } from '../../models/provider.js';
import { describeRoute } from '../../platform/network/errors.js';
import { proxyFor } from '../../platform/network/proxy.js';
import { DoggedError, RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { download } from './download.js';
import { isWebUrl } from './policy.js';
import type { SearchEngine } from './search-engine.js';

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
      return resultsOf(bytes);
    },
  };
}
