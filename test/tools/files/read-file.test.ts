import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CUT } from '../../../src/schema/tool-output.js';
import { excerptAt } from '../../../src/tools/files/excerpt.js';
import { makePdf } from '../../support/pdf.js';
import { folderWith, SAVED_AS, stretchesOf, toolError, toolsAt } from '../support.js';

const reader = (files) => toolsAt(folderWith(files)).read_file;

test.each(Object.keys(SAVED_AS))('reads a file saved as %s', async (form) => {
  const read = reader({ 'a.txt': SAVED_AS[form]('<meta charset="shift_jis">\n\ncafé 😀\n') });
  const { text, note, origin } = await read({ path: './b/../a.txt' });
  expect(text).toBe('1\t<meta charset="shift_jis">\n2\t\n3\tcafé 😀');
  expect(note).toBeUndefined();
  expect(stretchesOf({ origin, text })).toMatchObject([{ file: { path: 'a.txt', hash: expect.any(String) }, line: 1 }]);
});

test('pages by offset and limit, and says how to go on', async () => {
  const read = reader({ a: 'one\ntwo\nthree\nfour' });
  expect(await read({ path: 'a', offset: 2, limit: 2 })).toMatchObject({
    text: '2\ttwo\n3\tthree',
    note: 'Lines 2-3 of 4. Continue with offset=4.',
    span: { from: 2, to: 4 },
  });
  expect(await read({ path: 'a', offset: 4 })).toMatchObject({ text: '4\tfour', note: 'Lines 4-4 of 4.' });
  expect((await read({ path: 'a', offset: 0, limit: 1 })).text).toBe('1\tone');
  await expect(read({ path: 'a', offset: 5 })).rejects.toMatchObject(toolError(/past the end.*4 lines/));
  await expect(read({ path: 'a', column: 9 })).rejects.toMatchObject(toolError(/ends before column 9/));
});

test('following the notes yields the whole file exactly once, whatever the room', async () => {
  const root = folderWith({});
  const read = toolsAt(root).read_file;
  const run = fc.tuple(fc.constantFrom('a', 'é', '😀', '\ufffd'), fc.oneof(fc.nat(5), fc.nat(250)));
  const line = fc.array(run, { maxLength: 3 }).map((runs) => runs.map(([char, times]) => char.repeat(times)).join(''));
  const form = fc.constantFrom(...Object.keys(SAVED_AS));
  const room = fc.integer({ min: 200, max: 500 });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1 }), form, room, async (lines, savedAs, maxChars) => {
      writeFileSync(join(root, 'a'), SAVED_AS[savedAs](`${lines.join('\n')}\n`));
      const rebuilt = [];
      for (let next = [0, 1, 1]; next; ) {
        const page = await read({ path: 'a', offset: Number(next[1]), column: Number(next[2] ?? 1) }, { maxChars });
        for (const row of page.text.split('\n')) {
          const [, number, content] = /^(\d+)\t(.*)$/s.exec(row);
          rebuilt[number - 1] = (rebuilt[number - 1] ?? '') + content.replaceAll(CUT, '');
        }
        next = /offset=(\d+)(?:, column=(\d+))?/.exec(page.note ?? '');
      }
      expect(rebuilt).toEqual(lines);
    }),
    { seed: 1, numRuns: 80 },
  );
});

test('an excerpt does not depend on where the chunks break', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 5 }));
  const small = fc.integer({ min: 1, max: 5 });
  await fc.assert(
    fc.asyncProperty(chunks, small, small, small, async (parts, line, column, wanted) => {
      const lines = parts.join('').split('\n');
      const [first = '', ...rest] = lines.slice(line - 1);
      expect(await excerptAt(parts, { line, column }, wanted)).toEqual({
        text: [first.slice(column - 1), ...rest].join('\n').slice(0, wanted),
        totalLines: lines.length - (lines.at(-1) === '' ? 1 : 0),
      });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a column inside a character starts at the next one', async () => {
  expect((await reader({ a: '😀😀x' })({ path: 'a', column: 2 })).text).toBe(`1\t${CUT}😀x`);
});

test('a span names the version of the file, and a piece of a line has its own', async () => {
  const root = folderWith({ a: `short\n${'x'.repeat(20_000)}` });
  const read = toolsAt(root).read_file;
  const lines = await read({ path: 'a' });
  const first = await read({ path: 'a', offset: 2 });
  const second = await read({ path: 'a', offset: 2, column: first.span.to });
  expect(second.span).toMatchObject({ resource: first.span.resource, from: first.text.length - CUT.length - 1 });
  expect(first.span.resource).not.toBe(lines.span.resource);
  writeFileSync(join(root, 'a'), 'changed');
  expect((await read({ path: 'a' })).span.resource).not.toBe(lines.span.resource);
});

test('a file too long to count is described by its size, and its end can be reached', async () => {
  const read = reader({ log: `${`${'x'.repeat(99)}\n`.repeat(170_000)}the end` });
  expect((await read({ path: 'log', limit: 1 })).note).toBe(
    'Lines 1-1 of a file of 17,000,007 bytes. Continue with offset=2.',
  );
  expect((await read({ path: 'log', offset: 170_001 })).text).toBe('170001\tthe end');
});

test('says so when a file is empty, binary, not UTF-8 or a folder', async () => {
  const read = reader({
    empty: '',
    png: Buffer.from([137, 80, 0, 1]),
    old: Buffer.from('café au lait', 'latin1'),
    'd/a': '',
  });
  expect(await read({ path: 'empty' })).toMatchObject({ text: '', empty: true });
  expect((await read({ path: 'old' })).note).toMatch(/not UTF-8/);
  await expect(read({ path: 'png' })).rejects.toMatchObject(toolError(/binary file of 4 bytes/));
  await expect(read({ path: 'd' })).rejects.toMatchObject(toolError(/is a folder.*list_dir/));
});

test('a PDF is read and searched by the same line numbers, and read afresh once it changes', async () => {
  const root = folderWith({ 'paper.pdf': makePdf([['Title'], ['Revenue rose']]) });
  const { read_file, grep } = toolsAt(root);
  expect((await read_file({ path: 'paper.pdf', offset: 4 })).text).toBe('4\t--- page 2 of 2 ---\n5\tRevenue rose');
  expect((await grep({ pattern: 'Revenue', path: 'paper.pdf' })).text).toBe('paper.pdf:5:Revenue rose');
  expect(stretchesOf(await read_file({ path: 'paper.pdf', offset: 5 }))[0].regions).toEqual([{ line: 5, page: 2 }]);
  writeFileSync(join(root, 'paper.pdf'), makePdf([['Withdrawn']]));
  expect((await read_file({ path: 'paper.pdf' })).text).toContain('2\tWithdrawn');
});

test('a damaged or oversized PDF is refused', async () => {
  const root = folderWith({ 'a.pdf': '%PDF-1.7 and no more' });
  const read = toolsAt(root).read_file;
  await expect(read({ path: 'a.pdf' })).rejects.toMatchObject(toolError(/damaged/));
  truncateSync(join(root, 'a.pdf'), 2e9);
  await expect(read({ path: 'a.pdf' })).rejects.toMatchObject(toolError(/\d+ MB/));
});

test('a long line is paged between words', async () => {
  const read = reader({ a: 'The fine was 2500000 '.repeat(30) });
  const first = await read({ path: 'a' }, { maxChars: 200 });
  const second = await read({ path: 'a', column: first.span.to }, { maxChars: 200 });
  expect(first.text.endsWith(` ${CUT}`)).toBe(true);
  expect(`${first.text}${second.text}`.replace(`${CUT}1\t${CUT} `, '')).toMatch(/^1\t(The fine was 2500000 ){7}/);
});

test('a saved page is read as text, and as source on request', async () => {
  const read = reader({ 'a.html': '<!-- saved from url=(0014)about:internet -->\n<p>Caf&eacute; prices</p>' });
  expect((await read({ path: 'a.html' })).text).toBe('1\tCafé prices');
  expect((await read({ path: 'a.html', raw: true, offset: 2 })).text).toBe('2\t<p>Caf&eacute; prices</p>');
});
