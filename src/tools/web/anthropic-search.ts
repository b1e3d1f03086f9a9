import { RetryableToolError, ToolError } from '../../schema/errors.js';
import type { SearchEngine } from './search-engine.js';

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

/** Searches with Anthropic's web search tool, in a small call of its own. */
export const anthropicSearch: SearchEngine = {
  helperUse: { inputTokens: 50_000, outputTokens: MAX_TURNS * MAX_TOKENS, searches: 1 },
  async search(query, domains, context) {
    const { search } = await context
      .askHelper({ prompt: promptFor(query), maxTokens: MAX_TOKENS, search: { domains } })
      .catch((error) => {
        if (!(error instanceof ToolError && /web.search.*(not enabled|disabled)/i.test(error.message))) throw error;
        throw new ToolError(
          'web search is turned off for this Anthropic organisation, so do not search again; web_fetch still works. ' +
            `The user can turn it on in the Console, or set a SearXNG URL. (${error.message})`,
        );
      });
    if (!search) throw new ToolError('no search was run for this query. Reword it');
    if ('error' in search) throw searchFailure(search.error);
    return search.results;
  },
};
