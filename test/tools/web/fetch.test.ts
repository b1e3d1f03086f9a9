import { once } from 'node:events';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { CUT } from '../../../src/schema/tool-output.js';
import { docx, p, zip } from '../../documents/support.js';
import { makePdf } from '../../support/pdf.js';
import { final, passing, redirect, serve, startSite, status, tools, visit } from './support.js';

const hello = serve('text/plain', 'Hello');

describe('content', () => {
  test('a page comes with its final URL, against which its links are resolved', async () => {
    const { site, get } = await visit({
      '/old': redirect(Buffer.from('/é/new').toString('latin1')),
      '/é/new': serve('text/html', '<title>Guide</title><a href="next">Next</a>'),
    });
    const url = `${site.url}/%C3%A9/new`;
    expect(await get('/old#part')).toMatchObject({
      text: `# Guide\n\n[Next](${site.url}/%C3%A9/next)`,
      note: `URL: ${url}`,
      origin: { kind: 'page', url, fetchedAt: expect.stringMatching(/^\d{4}-.*Z$/) },
    });
  });

  const xml = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>';
  test.each([
    ['JSON, digit for digit', serve('application/ld+json', '{"id":9007199254740993}'), '{"id":9007199254740993}'],
    ['XML in its declared encoding', serve('application/atom+xml', Buffer.from(xml, 'latin1')), xml],
    ['a charset in the header', serve('Text/Plain; charset="windows-1252"', iconv.encode('“5 €”', 'cp1252')), '“5 €”'],
    ['a charset in the page', serve('text/html', iconv.encode('<meta charset=shift_jis>日本語', 'sjis')), '日本語'],
    ['text that mentions a charset', serve('text/plain', '<meta charset=gbk> é'), '<meta charset=gbk> é'],
    ['text saved on Windows', serve('text/plain', Buffer.from('\ufeffa\r\nb', 'utf16le')), 'a\nb'],
    ['gzip', serve('text/plain', gzipSync('Hi'), { 'content-encoding': 'gzip' }), 'Hi'],
    ['Brotli', serve('text/plain', brotliCompressSync('Hi'), { 'content-encoding': 'br' }), 'Hi'],
    ['deflate', serve('text/plain', deflateSync('Hi'), { 'content-encoding': 'deflate' }), 'Hi'],
    ['a PDF', serve('application/pdf', makePdf([['Hi']])), '--- page 1 of 1 ---\nHi'],
    ['a PDF from a file store', serve('binary/octet-stream', makePdf([['Hi']])), '--- page 1 of 1 ---\nHi'],
    ['a Word file with no name', serve('application/octet-stream', docx(p('Hi'))), 'Hi'],
    ['a CSV file that is called Excel', serve('application/vnd.ms-excel', 'a,007'), 'a,007'],
    ['a gzipped file', serve('application/gzip', gzipSync('Hi')), 'Hi'],
    [
      'a notebook by its file name',
      serve('text/plain', '{"cells":[{"source":"Hi"}]}', { 'content-disposition': 'inline; filename="a.ipynb"' }),
      'Hi',
    ],
    ['text that poses as a page divider', serve('text/plain', '--- page 7 of 9 ---'), '\\--- page 7 of 9 ---'],
    ['HTML with no type', serve('', '<!DOCTYPE html><p>Hi'), 'Hi'],
  ])('reads %s', async (_, route, text) => {
    const { get } = await visit({ '/': route });
    expect((await get('/')).text).toBe(text);
  });

  test('says that a page is empty', async () => {
    const { get } = await visit({ '/': status(204) });
    expect(await get('/')).toMatchObject({ text: '', empty: true, note: expect.stringContaining('is empty') });
  });
});

describe('failures', () => {
  const gzip = { 'content-encoding': 'gzip' };
  const cutShort = (response) => response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy());
  test.each([
    [final('HTTP 404 Not Found'), status(404)],
    [final('video/mp4'), serve('video/mp4', 'x')],
    [final('zip archive, not a document'), serve('application/zip', zip({ 'a.txt': 'a' }))],
    [final('binary data'), serve('application/octet-stream', 'PK\0\0')],
    [final('damaged'), serve('application/pdf', 'Not found')],
    [final('limit of 25 MB'), serve('text/plain', gzipSync(Buffer.alloc(26e6, 'a')), gzip)],
    [final('incorrect header check'), serve('text/plain', 'not gzip', gzip)],
    [final('more than 10 times'), redirect('/')],
    [final('only http and https'), redirect('data:text/plain,a')],
    [final('86,400 seconds'), status(429, { 'retry-after': '86400' })],
    [final('too long'), status(503, { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' })],
    [{ ...passing('HTTP 429'), afterMs: 2000 }, status(429, { 'retry-after': '2' })],
    [{ ...passing('HTTP 502'), afterMs: undefined }, status(502, { 'retry-after': 'soon' })],
    [passing('other side closed'), (response) => response.destroy()],
    [passing('could not fetch'), cutShort],
  ])('%#: %j', async (failure, route) => {
    const { get } = await visit({ '/': route });
    await expect(get('/')).rejects.toMatchObject(failure);
  });

  test('a URL with no scheme is https, and a failed handshake is final', async () => {
    const { host } = await startSite({ '/': hello });
    const { fetch } = tools({ allowHosts: [host] });
    await expect(fetch({ url: `${host}/` })).rejects.toMatchObject(final('SSL'));
    await expect(fetch({ url: '/docs' })).rejects.toMatchObject(final('is not a URL'));
  });

  test('an abort ends a download that stalls, and closes its connection', async () => {
    const stop = new AbortController();
    let closed;
    const { get } = await visit({
      '/': (response) => {
        closed = once(response, 'close');
        response.write('a', () => setTimeout(() => stop.abort('deadline'), 50));
      },
    });
    await expect(get('/', {}, { signal: stop.signal })).rejects.toBe('deadline');
    await closed;
  });
});

describe('limits on where it connects', () => {
  test.each(['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])('refuses loopback as %s', async (name) => {
    const site = await startSite({ '/': hello });
    await expect(tools({}).fetch({ url: `http://${name}:${site.port}/` })).rejects.toMatchObject(final('--allow-host'));
    expect(site.requests).toEqual([]);
  });

  test.each(['127.0.0.1', 'localhost'])('refuses a redirect to %s on a port that is not allowed', async (name) => {
    const inner = await startSite({ '/': hello }, name);
    const { get } = await visit({ '/': redirect(inner.url) });
    await expect(get('/')).rejects.toMatchObject(final('its address is loopback'));
    expect(inner.requests).toEqual([]);
  });

  test("a run's domains hold on every hop, also of a page that another run has fetched", async () => {
    const target = await startSite({ '/': hello });
    const middle = await startSite({ '/': redirect(target.url) }, 'localhost');
    const { url, host } = await startSite({ '/': redirect(middle.url) });
    const { fetch } = tools({ allowHosts: [host, middle.host, target.host] });
    const narrowed = () => expect(fetch({ url }, { domains: ['127.0.0.1'] })).rejects.toMatchObject(final('outside'));
    await narrowed();
    expect(middle.requests).toEqual([]);
    expect((await fetch({ url })).text).toBe('Hello');
    await narrowed();
  });
});

describe('paging', () => {
  test('the parts add up to the page in any room, after one download', async () => {
    const body = `${'A line of words.\n'.repeat(200)}${'😀'.repeat(2000)}${'word '.repeat(900)}end`;
    const path = `/${'long'.repeat(60)}`;
    const { site, get } = await visit({ [path]: serve('text/plain', body) });
    const readAll = async (maxChars) => {
      let read = '';
      for (let offset = 0; !Number.isNaN(offset); ) {
        const { text, note, span } = await get(path, { offset }, { maxChars });
        expect(text.isWellFormed()).toBe(true);
        expect(span.from).toBe(read.length);
        const part = body.slice(span.from, span.to);
        expect(text.replaceAll(CUT, '').trim()).toBe(part.trim());
        expect([text.startsWith(CUT), text.endsWith(CUT)]).toEqual([span.from > 0, span.to < body.length]);
        read += part;
        offset = Number(/offset=(\d+)\./.exec(note)?.[1]);
      }
      expect(read).toBe(body);
    };
    await fc.assert(fc.asyncProperty(fc.integer({ min: 200, max: 13_000 }), readAll), {
      seed: 1,
      examples: [[200]],
      numRuns: 30,
    });
    expect(site.requests).toHaveLength(1);
    await expect(get(path, { offset: body.length })).rejects.toMatchObject(final('past the end'));
  });

  test('a part of a PDF knows the pages of its lines', async () => {
    const { get } = await visit({ '/': serve('application/pdf', makePdf([['One'], ['Two and more'], ['Three']])) });
    const { text, origin } = await get('/', { offset: (await get('/')).text.indexOf('and more') });
    const line = (words) => text.split('\n').indexOf(words) + 1;
    expect(origin.regions).toEqual([
      { line: line('and more'), page: 2 },
      { line: line('--- page 3 of 3 ---'), page: 3 },
    ]);
  });

  test('a page that has changed is another resource', async () => {
    let version = 0;
    const { url, host } = await startSite({ '/': (response) => response.end(`Version ${version++}`) });
    const read = async () => (await tools({ allowHosts: [host] }).fetch({ url })).span.resource;
    expect(await read()).not.toBe(await read());
  });
});
