import { describe, expect, test } from '@jest/globals';
import { PASSAGE_BREAK } from '../../../src/schema/tool-output.js';
import { webTools } from '../../../src/tools/web/index.js';
import { final, passing, redirect, serve, startHelper, startSite, status, tools } from './support.js';

describe("with Anthropic's search", () => {
  const searched = (content, ...after) => ({
    content: [
      { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'tides' } },
      { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content },
      ...after,
    ],
  });
  const result = (url, title) => ({ type: 'web_search_result', url, title, encrypted_content: 'x' });
  const failed = (code) => searched({ type: 'web_search_tool_result_error', error_code: code });
  const citation = { type: 'web_search_result_location', url: 'https://a.test/', cited_text: 'Twice\na day' };
  const found = searched([result('https://a.test/', 'Tides'), result('https://docs.b.test/', 'Moon')], {
    type: 'text',
    text: "The helper's own words",
    citations: [citation, citation],
  });

  async function search(reply, options = {}, context = {}) {
    const { model, askHelper } = await startHelper([reply]);
    return { model, ...(await tools(options).search({ query: 'tides' }, { askHelper, ...context })) };
  }

  test('gives URLs, titles and cited words, for one search', async () => {
    const { model, text, origin } = await search(found);
    expect(text).toBe(`https://a.test/\nTides\nTwice a day${PASSAGE_BREAK}https://docs.b.test/\nMoon`);
    expect(origin).toEqual({ kind: 'tool', call: 'web_search "tides"' });
    expect(model.requests[0].tools).toEqual([{ type: 'web_search_20250305', name: 'web_search', max_uses: 1 }]);
  });

  test('asks for the domains that both worker and run allow, and holds the results to them', async () => {
    const { model, text } = await search(found, { allowDomains: ['a.test', 'b.test'] }, { domains: ['docs.b.test'] });
    expect(model.requests[0].tools[0].allowed_domains).toEqual(['docs.b.test']);
    expect(text).toBe('https://docs.b.test/\nMoon');
    await expect(search(found, { allowDomains: ['a.test'] }, { domains: ['b.test'] })).rejects.toMatchObject(
      final('do not overlap'),
    );
  });

  test('leaves out the domains that block the crawler, but never all of them', async () => {
    const refusal = (list) => ({
      status: 400,
      message: `The following domains are not accessible to our user agent: ${list}.`,
    });
    const { model, askHelper } = await startHelper([refusal("['sub.a.test']"), found, refusal("['a.test', 'b.test']")]);
    const searchIn = (...allowDomains) => tools({ allowDomains }).search({ query: 'tides' }, { askHelper });
    expect((await searchIn('a.test', 'sub.a.test')).note).toContain("blocking Anthropic's crawler: sub.a.test.");
    await expect(searchIn('a.test', 'b.test')).rejects.toMatchObject(final('no allowed domain can be searched'));
    const asked = model.requests.map(({ tools }) => String(tools[0].allowed_domains));
    expect(asked).toEqual(['a.test,sub.a.test', 'a.test', 'a.test,b.test']);
  });

  test('says that nothing was found', async () => {
    expect(await search(searched([]))).toMatchObject({ text: '', empty: true, note: 'No results. Try other words.' });
  });

  test.each([
    [failed('query_too_long'), final('query too long')],
    [failed('too_many_requests'), passing('too many requests')],
    ['I know this already.', final('no search was run')],
    [{ status: 400, message: 'Web search is not enabled for this organization' }, final('do not search again')],
  ])('names failure %#', async (reply, failure) => {
    await expect(search(reply)).rejects.toMatchObject(failure);
  });
});

describe('with SearXNG', () => {
  const json = (reply) => serve('application/json', JSON.stringify(reply));

  test('only the paid engine reserves a search', () => {
    expect(webTools({})[1].helperUse).toMatchObject({ inputTokens: 50_000, searches: 1 });
    expect(webTools({ searxngUrl: 'https://search.test' })[1].helperUse).toBeUndefined();
  });

  test('sends the query as text, with the login, to a private address that web_fetch still may not reach', async () => {
    const page = { url: 'https://a.test/', title: 'Tides', content: 'Twice a day' };
    const results = [page, page, { url: 'https://b.test/', content: null }, { url: 'magnet:?xt=1' }];
    const site = await startSite({ '/searx/search': json({ results }) });
    const { search, fetch } = tools({ searxngUrl: `http://me:p%40ss@${site.host}/searx/` });
    expect((await search({ query: '!!g a&b=c' }, { domains: ['a.test'] })).text).toBe(
      'https://a.test/\nTides\nTwice a day',
    );
    const [{ url, headers }] = site.requests;
    expect(Object.fromEntries(url.searchParams)).toEqual({ q: '"!!g" a&b=c site:a.test', format: 'json' });
    expect(headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
    await expect(fetch({ url: site.url })).rejects.toMatchObject(final('refused'));
  });

  test.each([
    [200, '1 of 10'],
    [2_000, '3 of 10'],
    [7_900, '10 of 10'],
  ])('in %i characters, shows %s results', async (maxChars, count) => {
    const results = Array.from({ length: 30 }, (_, n) => ({
      url: `https://a.test/${n}`,
      content: 'word '.repeat(200),
    }));
    const { url } = await startSite({ '/search': json({ results }) });
    const { text, note } = await tools({ searxngUrl: `${url}/search` }).search({ query: 'a' }, { maxChars });
    expect(note).toContain(count);
    expect(text.split(PASSAGE_BREAK)).toHaveLength(Number.parseInt(count, 10));
  });

  test('marks where it or the engine cut a title or a snippet', async () => {
    const results = [
      { url: 'https://a.test/', title: '9'.repeat(300), content: 'It is unsa... for children … at night' },
    ];
    const { url } = await startSite({ '/search': json({ results }) });
    const { text } = await tools({ searxngUrl: `${url}/search` }).search({ query: 'a' });
    expect(text).toBe(`https://a.test/\n${'9'.repeat(196)}[…]\nIt is unsa[…] for children […] at night`);
  });

  test('does not carry the login to another server', async () => {
    const other = await startSite({});
    const { host } = await startSite({ '/search': redirect(other.url) });
    await expect(tools({ searxngUrl: `http://me:pw@${host}` }).search({ query: 'a' })).rejects.toMatchObject(
      final('redirects'),
    );
    expect(other.requests).toEqual([]);
  });

  test.each([
    [status(403), final('search.formats')],
    [status(429), passing('HTTP 429. Its limiter blocks programs')],
    [serve('text/html', '<p>Log in'), final('did not answer with search results')],
    [json({ results: [], unresponsive_engines: [['brave', 'timeout']] }), passing('brave: timeout')],
  ])('names failure %#', async (route, failure) => {
    const { url } = await startSite({ '/search': route });
    await expect(tools({ searxngUrl: url }).search({ query: 'a' })).rejects.toMatchObject(failure);
  });
});
