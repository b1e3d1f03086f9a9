import { expect, test } from '@jest/globals';
import { measureCoverage } from '../../../../src/tools/files/coverage.js';
import { Root } from '../../../../src/tools/files/root.js';
import { addSeen, countSeen, HIT, marked, seenIn, WHOLE } from '../../../../src/workflows/rules/calls/seen.js';
import { folderWith, toolsAt } from '../../../tools/support.js';

const lines = (count) => Array.from({ length: count }, (_, index) => `Line ${index + 1}.`).join('\n');
const seenOf = (outputs, wasCut = false) =>
  addSeen(
    {},
    outputs.map(({ origin, text }) => seenIn(origin, text, wasCut)),
  );

test('a file is whole once its pages meet, in any order, and not if they are of two versions', async () => {
  const { read_file } = toolsAt(folderWith({ 'a.txt': lines(100) }));
  const [start, middle, end] = await Promise.all(
    [1, 28, 61].map((offset) => read_file({ path: 'a.txt', offset, limit: offset === 1 ? 27 : 40 })),
  );
  expect(countSeen(seenOf([start]), 82)).toMatchObject({ partial: 1, unopened: 81, partialShare: 0.27 });
  expect(countSeen(seenOf([end, start]), 1).whole).toBe(0);
  expect(countSeen(seenOf([end, start, middle]), 1).whole).toBe(1);
  const other = await toolsAt(folderWith({ 'a.txt': `!${lines(100)}` })).read_file({ path: 'a.txt', offset: 28 });
  expect(countSeen(seenOf([start, other]), 1).whole).toBe(0);
});

test('a long line is whole only after its last piece, and a result that was cut is never whole', async () => {
  const { read_file } = toolsAt(folderWith({ 'a.txt': 'word '.repeat(200), 'b.txt': lines(3) }));
  const pieces = [];
  for (let column = 1; column; column = Number(/column=(\d+)/.exec(pieces.at(-1).note)?.[1])) {
    expect(countSeen(seenOf(pieces), 1).whole).toBe(0);
    pieces.push(await read_file({ path: 'a.txt', column }, { maxChars: 400 }));
  }
  expect(countSeen(seenOf(pieces), 1).whole).toBe(1);
  expect(countSeen(seenOf([await read_file({ path: 'b.txt' })], true), 1).partial).toBe(1);
});

test('every file under the root is of one kind, and an ignored one counts once it is opened', async () => {
  const texts = { 'a.txt': 'one', 'empty.txt': '', 'b.txt': lines(9), 'c.txt': 'a hit', 'd.txt': 'no' };
  const others = {
    'bad.pdf': '%PDF-1.4 x',
    'e.bin': '\0',
    '.env': 'A=1',
    '.ignore': 'old',
    'old/f': 'f',
    'old/g': 'g',
  };
  const folder = folderWith({ ...texts, ...others });
  const { read_file, grep } = toolsAt(folder);
  const reads = ['a.txt', 'empty.txt', 'b.txt', 'old/f'].map((path) => read_file({ path, limit: 3 }));
  const seen = seenOf([...(await Promise.all(reads)), await grep({ pattern: 'hit|one' })]);
  expect(await measureCoverage(new Root(folder, false), seen, ['old/f'], new AbortController().signal)).toEqual({
    ...{ files: 10, whole: 3, partial: 1, searched: 1, unopened: 2, unreadable: 3, partialShare: 0.333 },
    lists: {
      whole: ['a.txt', 'empty.txt', 'old/f'],
      partial: ['b.txt'],
      searched: ['c.txt'],
      unopened: ['.ignore', 'd.txt'],
      unreadable: ['.env', 'bad.pdf', 'e.bin'],
    },
  });
});

test('hits in very many files stay small, give way to what was read, and are said to be a lower bound', () => {
  const paths = Array.from({ length: 20_000 }, (_, index) => `${index}.txt`);
  const seen = addSeen({}, [marked(paths, HIT), marked(['last.txt'], WHOLE)]);
  expect(JSON.stringify(seen).length).toBeLessThan(160_000);
  const coverage = countSeen(seen, 100_000);
  expect(coverage).toMatchObject({ whole: 1, atLeast: true, unopened: 99_999 - coverage.searched });
});

test('a document with a part that could not be read is never whole, and searches say so', async () => {
  const attachment =
    'Content-Disposition: attachment; filename="c.exe"\r\nContent-Transfer-Encoding: base64\r\n\r\nAAEC';
  const mail = `Subject: Terms\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nSee it.\r\n--b\r\nContent-Type: application/octet-stream\r\n${attachment}\r\n--b--\r\n`;
  const folder = folderWith({ 'a.eml': mail });
  const { read_file, grep, search_files } = toolsAt(folder);
  const seen = seenOf([await read_file({ path: 'a.eml' })]);
  const coverage = await measureCoverage(new Root(folder, false), seen, [], new AbortController().signal);
  expect(coverage).toMatchObject({ whole: 0, partial: 1 });
  const said = {
    note: expect.stringMatching(/Partly searched: a\.eml \(a part was not read/),
    unread: [{ source: 'a.eml' }],
  };
  expect(await grep({ pattern: 'penalty', count: true })).toMatchObject(said);
  expect(await search_files({ query: 'penalty' })).toMatchObject(said);
});
