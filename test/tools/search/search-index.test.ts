import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Root } from '../../../src/tools/files/root.js';
import { indexFolder } from '../../../src/tools/search/folders.js';
import { SearchIndex } from '../../../src/tools/search/search-index.js';
import { searchFilesTool } from '../../../src/tools/search/tool.js';
import { makePdf } from '../../support/pdf.js';
import { contextWith, folderWith, toolError, toolsAt } from '../support.js';

const pathsOf = ({ text }) => text.match(/^[^:\n]+/gm)?.sort() ?? [];
const notes = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`notes/${index}`, `common note n${index}`]));
const indexFiles = (root) => readdirSync(indexFolder(root)).map((name) => join(indexFolder(root), name));
const waiting = { signal: new AbortController().signal, onProgress() {} };

async function build(root) {
  const index = new SearchIndex(root);
  return index.build(waiting).finally(() => index.close());
}

test.each([
  ['a small tree', 0],
  ['a tree large enough to be watched', 3000],
])('in %s, each search sees the files as they are now', async (_kind, count) => {
  const root = folderWith({ ...notes(count), a: 'apple', b: 'apple', 'd/c': 'apple' });
  mkdirSync(join(root, 'empty/inner'), { recursive: true });
  utimesSync(join(root, 'a'), 1000, 1000);
  const search = toolsAt(root).search_files;
  const found = async (query) => pathsOf(await search({ query }));
  expect(await found('apple')).toEqual(['a', 'b', 'd/c']);
  writeFileSync(join(root, 'a'), 'mango');
  utimesSync(join(root, 'a'), 1000, 1000);
  expect(await found('mango')).toEqual(['a']);
  writeFileSync(join(root, 'empty/inner/e'), 'mango');
  expect(await found('mango')).toEqual(['a', 'empty/inner/e']);
  rmSync(join(root, 'b'));
  renameSync(join(root, 'd'), join(root, 'moved'));
  expect(await found('apple')).toEqual(['moved/c']);
  writeFileSync(join(root, '.gitignore'), 'moved');
  expect(await found('apple')).toEqual([]);
});

test('no secret, ignored or outside text enters the index, whatever the worker allows, and only its owner can read it', async () => {
  const root = folderWith({
    a: 'visibleword',
    '.env': 'hiddenword',
    deploy: '-----BEGIN RSA PRIVATE KEY-----\nhiddenword',
    '.gitignore': 'private',
    'private/b': 'hiddenword',
  });
  symlinkSync('.env', join(root, 'harmless.txt'));
  symlinkSync(folderWith({ c: 'hiddenword' }), join(root, 'outside'));
  const output = await toolsAt(root, { allowSecrets: true }).search_files({ query: 'visibleword hiddenword' });
  expect(output).toMatchObject({
    text: 'a:1:visibleword',
    note: expect.stringContaining('2 files (may hold secrets)'),
  });
  const stored = indexFiles(root)
    .map((file) => readFileSync(file, 'latin1'))
    .join();
  expect([stored.includes('visibleword'), stored.includes('hiddenword')]).toEqual([true, false]);
  for (const path of [indexFolder(root), ...indexFiles(root)]) expect(statSync(path).mode & 0o077).toBe(0);
});

test('a search during a build answers from what is indexed, says so, and the build goes on', async () => {
  const pdfs = Array.from({ length: 5 }, (_, index) => [`${index}.pdf`, makePdf([['apple']])]);
  const root = new Root(folderWith({ ...Object.fromEntries(pdfs), text: 'apple' }), false);
  const index = new SearchIndex(root.absolute);
  const search = () => searchFilesTool(root, index, 1).call({ query: 'apple' }, contextWith());
  const first = await search();
  expect(first).toMatchObject({ text: 'text:1:apple', note: expect.stringMatching(/and 2 more \(not indexed yet/) });
  expect(first.unread).toHaveLength(5);
  expect(await index.build(waiting)).toEqual({ indexed: 6, skipped: [] });
  expect((await search()).note).toBeUndefined();
  await index.close();
});

test('a build that was killed is finished by several workers at once, with each file in it once', async () => {
  const root = folderWith(notes(2500));
  const killed = new SearchIndex(root);
  const partial = await killed.search({ query: 'common', path: '.', limit: 1, waitMs: 0 }, waiting);
  await killed.close();
  expect(partial.indexed).toBeLessThan(2500);
  expect(await Promise.all([build(root), build(root), build(root)])).toEqual(
    Array(3).fill({ indexed: 2500, skipped: [] }),
  );
  const { text } = await toolsAt(root).search_files({ query: 'n0 n1250 n2499' });
  expect(pathsOf({ text })).toEqual(['notes/0', 'notes/1250', 'notes/2499']);
});

test.each([
  ['overwritten', (bytes) => bytes.fill('junk')],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['damaged inside', (bytes) => bytes.fill(0xff, Math.min(bytes.length, 40_000))],
])('an index that is %s is rebuilt', async (_kind, damage) => {
  // Enough text for SQLite to move it from its log to the database file.
  const root = folderWith({ a: 'apple', long: 'some words of text\n'.repeat(300_000) });
  await build(root);
  for (const file of indexFiles(root)) writeFileSync(file, damage(readFileSync(file)));
  expect((await toolsAt(root).search_files({ query: 'apple' })).text).toBe('a:1:apple');
});

async function withCacheAt(folder, work) {
  const usual = process.env.XDG_CACHE_HOME;
  process.env.XDG_CACHE_HOME = folder;
  await work().finally(() => Object.assign(process.env, { XDG_CACHE_HOME: usual }));
}

test('a cache under the root is not searched, and one that cannot be written is named as the cause', async () => {
  const root = folderWith({ 'a.pdf': makePdf([['apple']]) });
  await withCacheAt(join(root, '.cache'), async () => {
    const { search_files, grep } = toolsAt(root);
    await search_files({ query: 'apple' });
    for (const output of [await search_files({ query: 'apple' }), await grep({ pattern: 'apple' })]) {
      expect(output).toMatchObject({ text: 'a.pdf:2:apple', note: undefined });
    }
  });
  await withCacheAt(join(root, 'a.pdf'), () =>
    expect(toolsAt(root).search_files({ query: 'apple' })).rejects.toMatchObject(toolError(/ENOTDIR.*XDG_CACHE_HOME/)),
  );
});
