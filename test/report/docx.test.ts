import { expect, test } from '@jest/globals';
import { DOMParser } from '@xmldom/xmldom';
import { strFromU8, unzipSync } from 'fflate';
import mammoth from 'mammoth';
import { renderDocx } from '../../src/report/index.js';
import { markedReport, release01Report, reportFullOf, STANDINGS } from './sample.js';

/** The document as another program reads it. */
async function readBack(report) {
  const { value } = await mammoth.convertToHtml({ buffer: await renderDocx(report) });
  const [body, notes = ''] = value.split('<ol><li id="footnote-');
  const text = (markup) => markup.replace(/<[^>]*>|↑/g, '').trim();
  return {
    markup: body,
    text: text(body),
    notes: notes ? notes.split('<li id="footnote-').map((note) => text(`<${note}`)) : [],
  };
}

test('each quote is a footnote with its context and its place', async () => {
  const { text, notes } = await readBack(markedReport(STANDINGS, { output: { sales: 4.2 } }));
  const checked = '“Sales rose to 4.2 million euros.” — annual.pdf, page 7.';
  expect(notes).toEqual([
    checked,
    'Unverified: “fell by half” (not in notes.md word for word). Nearest passage in the source: “Costs fell by a third.”',
  ]);
  expect(text).toContain('5 statements: 2 quoted, 1 unquoted (no evidence given), 2 flagged.');
  expect(text).toContain(". [flag\u00a01] All regions grew. [model's opinion: partly supported]");
  expect(text).toContain('Flag 1: 4.7 is not in its evidenceThey reached 4.7 million.');
  expect(text).toContain('"sales": 4.2');
});

test('a quote that is used again refers to its first footnote', async () => {
  const parts = unzipSync(await renderDocx(markedReport('One ^1, two ^2, one again ^1.')));
  expect(strFromU8(parts['word/document.xml'])).toMatch(
    /<w:bookmarkStart w:name="(\w+)"[^>]*><w:r>.{0,100}<w:footnoteReference .*again.*NOTEREF \1 .{0,200}>1<\/w:t>/,
  );
});

test("headings, lists, tables and links are Word's own", async () => {
  const marked =
    '## Part\n\n1. one\n   - inner\n\n| a | b |\n|-|-|\n| x | y |\n\n[A](https://example.org/a) [B](javascript:x) [C](https://example.org/c)';
  const { markup } = await readBack(markedReport(marked, { sources: [], links: ['https://example.org/a'] }));
  expect(markup).toContain('<h1>Part</h1><ol><li>one<ul><li>inner</li></ul></li></ol>');
  expect(markup).toContain('<td><p>x</p></td><td><p>y</p></td>');
  expect(markup).toContain(
    '<a href="https://example.org/a">A</a> (https://example.org/a) [not read] B C (https://example.org/c) [not read]<',
  );
});

test('a report of release 0.1 has its footnotes too', async () => {
  expect((await readBack(release01Report())).notes).toEqual([
    '“MAX_RETRIES = 5” — src/retry.ts:31.',
    'Unverified: “Clients may wait” (not in S2 word for word).',
  ]);
});

test('no text breaks the XML', async () => {
  const hostile = '</w:t><w:drawing/> & "a" \x00\x0b\x1b \ud800 \uffff\t]]>';
  const parts = Object.entries(unzipSync(await renderDocx(reportFullOf(hostile))));
  const strict = new DOMParser({
    onError: (level, message) =>
      expect([level, message]).toEqual(['warning', expect.stringMatching(/replacement character/)]),
  });
  for (const [, bytes] of parts.filter(([name]) => /\.(xml|rels)$/.test(name))) {
    const xml = strFromU8(bytes);
    expect(xml).not.toMatch(/(?![\t\n\r])[\p{Cc}\uffff]|<w:drawing/u);
    strict.parseFromString(xml, 'text/xml');
  }
  expect((await readBack(reportFullOf(hostile))).text).toContain('&lt;/w:t&gt;');
});
