// What the runs do. Every reply depends on the request alone, so a run that loses nothing asks what its twin asked.

const PAGE_CHARS = 2400;

export function pageText(page) {
  return `Page ${page} says that the answer is near. ${`More of page ${page}. `.repeat(200)}`.slice(0, PAGE_CHARS);
}

/** The run's options. With `contextTokens` of 6,000 it is compacted every few steps. */
export function optionsOf({ name, options }) {
  return { question: `What is in ${name}?`, tools: ['lookup', 'send', 'web_search'], maxUsd: 100, ...options };
}

function stepsTaken({ opening, depth }) {
  return Number(/Reached step (\d+)/.exec(opening)?.[1] ?? 0) + depth;
}

export function searchReply({ opening }) {
  const result = { type: 'web_search_result', url: 'https://a.test/', title: opening, encrypted_content: 'x' };
  return {
    content: [
      { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} },
      { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [result] },
    ],
  };
}

export function quoteOf({ allResults }) {
  const found = allResults.findLast(({ tool, source }) => tool === 'lookup' && source);
  return found ? `<cite src="${found.source}">Page ${found.args.page} says that the answer is near.</cite>` : '';
}

/** A plan's `steps` name the tools to call in each step. After the last comes the answer. */
export function replyTo({ steps }, turn) {
  if (turn.kind === 'helper') return searchReply(turn);
  const taken = stepsTaken(turn);
  if (turn.kind !== 'step' || taken >= steps.length) return { text: `Reached step ${taken}. ${quoteOf(turn)}` };
  const calls = steps[taken].map((tool, index) => {
    const page = `${taken + 1}.${index + 1}`;
    return { tool, args: tool === 'web_search' ? { query: `page ${page}` } : { page } };
  });
  return { thinking: `Step ${taken + 1} is next.`, calls };
}
