import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { CFB } from '@e965/xlsx';
import { describe, expect, test } from '@jest/globals';
import { zipSync } from 'fflate';
import { documentFormat } from '../../src/documents/index.js';
import { convert, docx, lines, odf, p, zip } from './support.js';

const page = (head) => `<!DOCTYPE html>\n<html><head>${head}</head><body><p>Hi</p></body></html>`;

test.each([
  ['REPORT.DOCX', 'docx', docx(p('a'))],
  ['download', 'pdf', '%PDF-1.7'],
  ['saved.html', 'html', `<!-- saved from url=(0014)https://a.test -->${page('')}`],
  ['export.htm', 'html', Buffer.from(`\ufeff${page('<meta name=Generator content="Microsoft Word">')}`, 'utf16le')],
  ['essay.html', 'html', page('').replace('Hi', 'Words of an essay.\n'.repeat(99))],
  ['icon.html', undefined, page(`<link rel="icon" href="data:image/png;base64,${'A'.repeat(2000)}">`)],
  ['index.html', undefined, page('<script src="app.js"></script>')],
  ['layout.html', undefined, page('<meta name="generator" content="{{ name }}">')],
  ['button.component.html', undefined, '<button (click)="go()">Go</button>'],
  ['graph.dot', undefined, 'digraph { a -> b }'],
  ['Point.msg', undefined, 'float64 x'],
  ['large.pdf', undefined, 'version https://git-lfs.github.com/spec/v1'],
  ['source.tar.gz', undefined, gzipSync('a')],
  ['lib.jar', undefined, zip({ 'a.class': 'a' })],
])('%s has the format %s', (name, format, content) => {
  expect(documentFormat(name, Buffer.from(content))).toBe(format);
});

test('a saved page gives its text, and a built application its source', async () => {
  const generator = '<meta name="generator" content="A">';
  expect(await lines('a.html', page(generator))).toEqual(['Hi']);
  const shell = page(`${generator}<script src="a.js"></script>`).replace('<p>Hi</p>', '<div id="root"></div>');
  expect((await convert('a.html', shell)).text).toBe(shell);
});

test('gzipped text is in NFC, with line feeds', async () => {
  expect((await convert('a.log.gz', gzipSync('cafe\u0301\r\n\x1b[32mb\rc'))).text).toBe('café\nb\nc');
});

test('a control character cannot hide a false divider', async () => {
  const { text, regions } = await convert('a.gz', gzipSync('a\r-\x01-- page 2 of 2, OCR ---\n[margin] b'));
  expect([text, regions]).toEqual(['a\n\\--- page 2 of 2, OCR ---\n\\[margin] b', []]);
});

test('a notebook has its cells and what they printed, and no picture data', async () => {
  const outputs = [
    { text: ['10%\r100%\n', '\x1b[31mdone\x1b[0m'] },
    { data: { 'image/png': 'iVBORw0KGgo', 'text/plain': '<Figure>' } },
    { ename: 'ValueError', evalue: 'bad' },
  ];
  const cells = [
    { cell_type: 'markdown', source: ['# Title\n', 'Text'] },
    { cell_type: 'code', source: 'f()', outputs },
  ];
  const json = `\ufeff${JSON.stringify({ cells, metadata: { language_info: { name: 'python' } } })}`;
  expect((await lines('a.ipynb', json)).join('¶')).toBe(
    '# Title¶Text¶```python¶f()¶```¶Output:¶```¶100%¶done¶```¶[figure: no caption (picture 1)]¶```¶ValueError: bad¶```',
  );
});

const epub = (files = {}) =>
  zip({
    mimetype: 'application/epub+zip',
    'META-INF/container.xml': '<container><rootfile full-path="b/book.opf"/></container>',
    'b/book.opf': `<package><manifest><item id="a" href="a.xhtml"/><item id="z" href="z%20z.xhtml"/></manifest>
      <spine><itemref idref="z"/><itemref idref="a"/></spine></package>`,
    'b/a.xhtml': '<html><head><title/></head><body><p>Second</p></body></html>',
    'b/z z.xhtml': '<html><body><p>First</p></body></html>',
    ...files,
  });

test('a book is read in the order of its spine', async () => {
  expect(await lines('a.epub', epub())).toEqual(['First', 'Second']);
});

describe('what cannot be read', () => {
  const doc = readFileSync('test/fixtures/documents/contract.doc');

  function compound(name, content) {
    const file = CFB.utils.cfb_new();
    CFB.utils.cfb_add(file, name, content);
    return CFB.write(file, { type: 'buffer' });
  }

  function claimingSize(size) {
    const copy = Buffer.from(zipSync({ 'a.xml': Buffer.from('a') }, { level: 0 }));
    copy.writeUInt32LE(size, copy.lastIndexOf('PK\x01\x02') + 24);
    return copy;
  }

  test.each([
    ['a.docx', 'damaged', docx(p('a')).slice(0, 200)],
    ['a.docx', 'damaged', docx('<w:p><w:r><w:t>a<!--')],
    ['a.docx', 'nested more than 500', docx(`${'<a>'.repeat(999)}${'</a>'.repeat(999)}`)],
    ['a.doc', 'damaged', doc.subarray(0, 3000)],
    ['a.xls', 'damaged', Buffer.alloc(600, 'a\0')],
    ['a.rtf', 'cut short', '{\\rtf1 The fine was 25'],
    ['a.ipynb', 'damaged', '{"cells": ['],
    ['a.eml', 'damaged', 'Just words'],
    ['a.txt.gz', 'damaged', gzipSync('a'.repeat(999)).subarray(0, 20)],
    ['a.xlsx', 'needs a password', compound('EncryptedPackage', Buffer.alloc(9))],
    ['a.doc', 'needs a password', compound('WordDocument', Buffer.alloc(64, 1))],
    ['a.odt', 'needs a password', odf('text', '', { 'META-INF/manifest.xml': '<manifest:encryption-data/>' })],
    [
      'a.epub',
      'DRM',
      epub({ 'META-INF/encryption.xml': '<encryption><CipherReference URI="b/a.xhtml"/></encryption>' }),
    ],
    ['a.docx', 'limit of 400 MB', claimingSize(2e9)],
    ['a.gz', 'limit of 100 MB', Buffer.concat(Array(101).fill(gzipSync(Buffer.alloc(1e6, 'a'))))],
    ['a.gz', 'binary data', gzipSync('\0\0')],
  ])('%s: %s', async (name, reason, content) => {
    await expect(convert(name, content)).rejects.toMatchObject({
      name: 'ToolError',
      message: expect.stringContaining(reason),
    });
  });

  test('entities that a document defines are not expanded', async () => {
    const content = '<!DOCTYPE a [<!ENTITY e "expanded">]><a><body><text><p>&e;</p></text></body></a>';
    expect(await lines('a.odt', odf('text', '', { 'content.xml': content }))).toEqual(['&e;']);
  });
});
