import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { utils, write } from '@e965/xlsx';
import { afterAll, describe, expect, test } from '@jest/globals';
import { Originals } from '../../src/console/originals.js';
import { contentHash } from '../../src/platform/content-hash.js';
import { quoteKey } from '../../src/report/excerpt.js';
import { describeInBrowser } from '../support/browser.js';
import { assemblePdf, linesAt, PAGE_HEIGHT, pdfObjects } from '../support/pdf.js';
import { makeFolder } from '../support/shop.js';
import { pathOf, useServers } from './support.js';
import { PHONE, useBrowser } from './web/support.js';

const KEY = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const letter = (pages) =>
  assemblePdf(
    pdfObjects(pages.map((lines) => linesAt(72, 100, lines).join(''))).map((object) =>
      object.replace('2000 2000', `612 ${PAGE_HEIGHT}`),
    ),
  );
const TERMS = [
  'The deposit is due within thirty days of signing.',
  '',
  '',
  'The licence fee is due within',
  'thirty days of the invoice.',
];
const book = utils.book_new();
const STAFF = [
  ['Name', 'Grade'],
  ...Array.from({ length: 300 }, (_, at) => [`Person ${at + 2}`, at === 200 ? KEY : `G${at + 2}`]),
];
utils.book_append_sheet(book, utils.aoa_to_sheet([['Other']]), 'First');
utils.book_append_sheet(book, utils.aoa_to_sheet(STAFF), 'Staff');
const FILES = {
  'terms.pdf': letter([['Terms of sale'], TERMS]),
  'keys.pdf': letter([['How to sign in'], [`Use the token ${KEY} here.`]]),
  'staff.xlsx': write(book, { type: 'buffer' }),
  'Übersicht "1".html': '<script>document.title = 1</script><p>The shop opens at nine.</p>',
  'sales.csv': 'shop,sales\n"Oslo, east",120\nBergen,45\n',
  'unread.md': 'Never opened.',
};

describe('the originals of a report', () => {
  const folders = [];
  afterAll(() => folders.map((folder) => rmSync(folder, { recursive: true })));
  const folderOf = (files) => folders[folders.push(makeFolder(files)) - 1];
  const { signal } = new AbortController();

  async function cite(path, place = {}, files = FILES) {
    const root = folderOf(files);
    const citation = {
      location: `${path}:1`,
      quote: 'x',
      files: [{ path, hash: await contentHash(join(root, path)) }],
      ...place,
    };
    const report = { root, citations: [citation] };
    const show = (host = {}, more = {}) =>
      new Originals({ root, ...host }).show(report, { path, quote: quoteKey(citation), ...more }, signal);
    return {
      root,
      report,
      show,
      release: (name = path, host = {}) => new Originals({ root, ...host }).release(report, name, signal),
    };
  }

  test('mark a quote over two lines, and not the same words in another sentence', async () => {
    const context = 'The licence fee is due within thirty days of the invoice.';
    const { show } = await cite('terms.pdf', { page: 2, context, highlight: { from: 19, to: 41 } });
    const { page } = await show();
    expect(page).toMatchObject({ number: 2, pages: 2, image: expect.stringMatching(/^data:image\/png/) });
    const middles = page.marks.map(({ top, bottom }) => ((top + bottom) / 2) * PAGE_HEIGHT);
    expect(middles).toEqual([133, 145].map((y) => expect.closeTo(y, 0)));
    expect(page.marks.map(({ left }) => Math.round(left * 612) > 72)).toEqual([true, false]);
    expect((await show({}, { page: 3 })).problem).toMatch(/no page 3/);
  });

  test('mark the row of a table that was drawn column by column', async () => {
    const columns = [
      ['Oslo', 'Bergen'],
      ['45', '12'],
      ['12', '45'],
    ].map((cells, at) => linesAt(72 + 100 * at, 100, cells));
    const files = { 'table.pdf': assemblePdf(pdfObjects([columns.flat().join('')])) };
    const { show } = await cite(
      'table.pdf',
      { page: 1, context: '| Bergen | 12 | 45 |', highlight: { from: 16, to: 18 } },
      files,
    );
    const { marks } = (await show()).page;
    expect(
      marks.map(({ left, bottom }) => [left * 2000, bottom * 2000 - (2000 - PAGE_HEIGHT)].map(Math.round)),
    ).toEqual([[272, 115]]);
  });

  test("show a sheet's head and the rows around the quote, with no secret", async () => {
    const { show, release } = await cite('staff.xlsx', { sheet: 'Staff', row: 200 });
    const { sheet, withheld } = await show();
    expect([sheet.rows[0], sheet.rows[53], sheet.rows.length, sheet.lastRow]).toEqual([
      { row: 1, cells: ['Name', 'Grade'] },
      { row: 200, cells: ['Person 200', 'G200'] },
      104,
      301,
    ]);
    expect(sheet.rows[55].cells).toEqual(['Person 202', '[secret masked]']);
    expect(withheld).toMatch(/key, token or password/);
    await expect(release()).rejects.toMatchObject({ code: 'forbidden' });
    await expect(release('staff.xlsx', { allowSecrets: true })).resolves.toBeDefined();
  });

  test('draw no page that holds a secret', async () => {
    const { show } = await cite('keys.pdf', { page: 1 });
    expect((await show()).page.number).toBe(1);
    expect(await show({}, { page: 2 })).toEqual(expect.objectContaining({ problem: expect.stringMatching(/token/) }));
  });

  test('include a page that has no text', async () => {
    const { show } = await cite('blank.pdf', { page: 1, seen: ['1'] }, { 'blank.pdf': letter([[]]) });
    expect((await show()).page).toMatchObject({ number: 1, marks: [] });
  });

  test('are only the files that were read, within the root', async () => {
    const { root, report, release } = await cite('sales.csv');
    const outside = folderOf({ 'other.csv': 'a,b' });
    for (const path of ['unread.md', './sales.csv', join(root, 'sales.csv'), '../sales.csv'])
      await expect(release(path)).rejects.toThrow('This run read no file');
    writeFileSync(join(root, '.env'), 'A=1');
    report.sources = ['.env', `../${outside.split('/').at(-1)}/other.csv`].map((source) => ({ kind: 'file', source }));
    for (const { source } of report.sources) await expect(release(source)).rejects.toMatchObject({ code: 'forbidden' });
    for (const [target, cause] of [
      [join(root, 'unread.md'), 'leads to another file'],
      [join(outside, 'other.csv'), 'leads outside the root'],
    ]) {
      rmSync(join(root, 'sales.csv'));
      symlinkSync(target, join(root, 'sales.csv'));
      await expect(release()).rejects.toThrow(cause);
    }
  });

  test("include a survey's items, if they were read", async () => {
    const { report, release } = await cite('sales.csv');
    const rows = [
      ['unread.md', 'not_reached'],
      ['terms.pdf', 'read'],
    ].map(([item, status]) => ({ item, status, cells: {} }));
    rows[1].cells.Shop = { citations: report.citations.splice(0) };
    report.survey = { source: {}, rows };
    expect([(await release()).path, (await release('terms.pdf')).path]).toEqual(['sales.csv', 'terms.pdf']);
    await expect(release('unread.md')).rejects.toThrow('This run read no file');
  });

  test('say when a file has changed, is gone or is elsewhere', async () => {
    const { root, report, show } = await cite('sales.csv');
    const [copy, other] = [folderOf(FILES), folderOf({ 'sales.csv': 'another' })];
    expect(await show({ root: copy })).toMatchObject({ changed: false });
    await expect(show({ root: other })).rejects.toThrow("outside this server's root");
    writeFileSync(join(root, 'sales.csv'), 'shop\n');
    expect(await show()).toMatchObject({ changed: true, bytes: 5 });
    rmSync(join(root, 'sales.csv'));
    await expect(show()).rejects.toThrow(/^"sales.csv" has been moved or removed since the run read it.$/);
    report.root = join(other, 'not', 'here');
    await expect(show({ root: folderOf({}) })).rejects.toThrow('on another machine');
  });
});

describeInBrowser('a footnote in the console', () => {
  const serve = useServers();
  const visit = useBrowser();

  test('opens its page, its table and its file, and a chart its query', async () => {
    const paths = ['terms.pdf', 'sales.csv', 'Übersicht "1".html'];
    const query = {
      tool: 'sql',
      args: { tables: [{ name: 't', path: 'sales.csv' }], query: 'SELECT shop, sales FROM t' },
    };
    const answer = `The fee is due soon. <ref src="S1">The licence fee is due within thirty days</ref>
Oslo sold 120. <ref src="S2">Oslo, east",120</ref>
It opens early. <ref src="S3">The shop opens at nine</ref>
\`\`\`chart
{"src": "S4", "mark": "bar", "x": "shop", "y": "sales", "title": "Sales by shop"}
\`\`\``;
    const script = [{ calls: [...paths.map((path) => ({ tool: 'read_file', args: { path } })), query] }, answer];
    const { server, ask, open, get, model } = await serve(script, {}, { files: FILES });
    const run = await ask();
    expect(JSON.stringify(model.requests[0])).toContain('```chart');
    expect((await get(`${pathOf(run)}/original?path=terms.pdf`)).body.page.number).toBe(1);
    const reply = await open(`${pathOf(run)}/file?path=${encodeURIComponent(paths[2])}`);
    expect([reply.headers.get('content-type'), reply.headers.get('content-disposition'), await reply.text()]).toEqual([
      'application/octet-stream',
      `attachment; filename="_bersicht_1_.html"; filename*=UTF-8''%C3%9Cbersicht_1_.html`,
      FILES[paths[2]],
    ]);

    const { page, button, overflows } = await visit(`${server.link}&run=${run.id}`, PHONE);
    const note = (number) =>
      page
        .locator('article a.ref')
        .nth(number - 1)
        .click();
    await page.getByRole('img', { name: /^Sales by shop. Bar chart/ }).waitFor();
    await note(1);
    await page.getByAltText('Page 2 of terms.pdf').waitFor();
    expect(await page.locator('dialog rect.quoted').count()).toBe(2);
    expect(await page.locator('dialog mark').textContent()).toBe('The licence fee is due within thirty days');
    await button('Previous page').click();
    await page.reload();
    await page.getByAltText('Page 1 of terms.pdf').waitFor();
    const [download] = await Promise.all([page.waitForEvent('download'), page.locator('dialog a[download]').click()]);
    expect(readFileSync(await download.path())).toEqual(Buffer.from(FILES['terms.pdf']));
    await button('Close').click();

    for (const number of [2, 4]) {
      await note(number);
      await page.locator('dialog a[download]').waitFor();
      expect((await page.locator('dialog td').allTextContents()).slice(-4)).toEqual([
        'Oslo, east',
        '120',
        'Bergen',
        '45',
      ]);
      expect(await overflows()).toBe(false);
      await button('Close').click();
    }
    expect(new URL(page.url()).search).toBe(`?run=${run.id}`);
  });
});
