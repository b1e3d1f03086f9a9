import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { grepTool } from '../../../../src/activities/tools/files/grep.js';
import { parseMatches } from '../../../../src/activities/tools/files/matches.js';
import { Root } from '../../../../src/activities/tools/files/root.js';
import { contextWith, folderWith, SAVED_AS, toolError, toolsAt } from '../support.js';

const searcher = (files) => toolsAt(folderWith(files)).grep;
const pathsOf = ({ text }) => text.split('\n').map((line) => line.split(':')[0]);

test.each(Object.keys(SAVED_AS))('searches a file saved as %s', async (form) => {
  const grep = searcher({ 'été.txt': SAVED_AS[form]('café 😀\nno\nun café\n') });
  expect(await grep({ pattern: '^café|café$' })).toMatchObject({
    text: 'été.txt:1:café 😀\nété.txt:3:un café',
    origin: { kind: 'matches' },
    note: undefined,
  });
  expect((await grep({ pattern: '$', path: 'été.txt' })).text).toBe(
    'été.txt:1:café 😀\nété.txt:2:no\nété.txt:3:un café',
  );
});

test('patterns and paths that look like options are not options', async () => {
  const grep = searcher({ '-': 'use --files here', '--help': 'Use it' });
  expect((await grep({ pattern: '--files', path: '-' })).text).toBe('-:1:use --files here');
  expect((await grep({ pattern: '(?i)USE', path: '--help' })).text).toBe('--help:1:Use it');
});

test.each([
  ['pay(', /unclosed group/],
  ['a(?=b)', /look-around/],
  ['a\\nb', /not allowed/],
  ['a\0', /not valid/],
])('explains why %j is not a pattern', async (pattern, reason) => {
  await expect(searcher({ a: 'a' })({ pattern })).rejects.toMatchObject(toolError(reason));
});

test('finding nothing is not an error, and leaves nothing to quote', async () => {
  for (const files of [{}, { a: 'hay' }]) {
    const output = await searcher(files)({ pattern: 'needle' });
    expect(output).toMatchObject({ text: '', empty: true, note: expect.stringMatching(/^No matches.*as path\.$/) });
  }
});

test.each([7900, 200])('pages through every match in order with room for %d characters', async (maxChars) => {
  const grep = searcher({ 'b/c': 'x\n'.repeat(40), a: 'x\n'.repeat(40), c: 'x\n'.repeat(20) });
  const seen = [];
  for (let offset = 1; offset; ) {
    const page = await grep({ pattern: 'x', offset }, { maxChars });
    expect(pathsOf(page).length).toBeLessThanOrEqual(50);
    seen.push(...page.text.split('\n'));
    offset = Number(/offset=(\d+)/.exec(page.note ?? '')?.[1]);
  }
  const rows = (path, length) => Array.from({ length }, (_, index) => `${path}:${index + 1}:x`);
  expect(seen).toEqual([...rows('a', 40), ...rows('b/c', 40), ...rows('c', 20)]);
  await expect(grep({ pattern: 'x', offset: 101 })).rejects.toMatchObject(toolError(/100 matching lines/));
});

test('a match deep in a long line is shown, with the place where read_file finds the same text', async () => {
  const root = folderWith({});
  const { grep, read_file } = toolsAt(root);
  const filler = fc.tuple(fc.constantFrom('a', 'é', '😀'), fc.oneof(fc.nat(500), fc.nat(100_000)));
  const form = fc.constantFrom(...Object.keys(SAVED_AS));
  await fc.assert(
    fc.asyncProperty(filler, filler, form, fc.constantFrom(200, 7900), async (left, right, savedAs, maxChars) => {
      const line = `${left[0].repeat(left[1])}NEEDLE${right[0].repeat(right[1])}`;
      writeFileSync(join(root, 'a'), SAVED_AS[savedAs](`first\n${line}\n`));
      const { text, note } = await grep({ pattern: 'NEEDLE' }, { maxChars });
      const shown = text.slice('a:2:'.length);
      expect(shown).toContain('NEEDLE');
      if (!note) return expect(shown).toBe(line);
      const column = Number(/offset=2, column=(\d+)/.exec(note)[1]);
      expect((await read_file({ path: 'a', offset: 2, column })).text.slice(2, 2 + shown.length)).toBe(shown);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("ripgrep's output is parsed alike wherever its chunks break", async () => {
  const output = Buffer.from('./é:1:\x0012:4:é match\n./b\x003:1:x\n');
  for (let cut = 0; cut <= output.length; cut++) {
    const matches = [];
    for await (const match of parseMatches([output.subarray(0, cut), output.subarray(cut)])) matches.push(match);
    expect(matches).toEqual([
      { path: 'é:1:', line: 12, column: 3, before: 'é ', after: 'match' },
      { path: 'b', line: 3, column: 1, before: '', after: 'x' },
    ]);
  }
});

test.each([
  ['a checkout', { 'project/.git/HEAD': 'x' }],
  ['a plain folder', {}],
])('in %s, honours .gitignore and searches hidden files', async (_kind, extra) => {
  const outer = folderWith({
    ...extra,
    '.gitignore': '*',
    'project/.gitignore': 'build/\r\n*.log\r\n/src/made\r\n',
    'project/.github/ci': 'x',
    'project/build/out': 'x',
    'project/src/a': 'x',
    'project/src/a.log': 'x',
    'project/src/made': 'x',
    'project/vendor/.git/HEAD': 'x',
  });
  const { grep } = toolsAt(join(outer, 'project'));
  expect(pathsOf(await grep({ pattern: 'x' }))).toEqual(['.github/ci', 'src/a']);
  expect(pathsOf(await grep({ pattern: 'x', path: 'src' }))).toEqual(['src/a']);
  expect(pathsOf(await grep({ pattern: 'x', path: 'build' }))).toEqual(['build/out']);
  expect(pathsOf(await grep({ pattern: 'x', path: 'src/a.log' }))).toEqual(['src/a.log']);
});

test('binary files are skipped, and a log with a late NUL is not cut short in silence', async () => {
  const grep = searcher({ bin: 'hit\0', log: `hit\n${'filler\n'.repeat(30_000)}hit\0\nhit again\n` });
  expect(await grep({ pattern: 'hit' })).toMatchObject({ text: 'log:1:hit', note: expect.stringMatching(/in full/) });
  expect((await grep({ pattern: 'again', path: 'log' })).text).toBe('log:30003:hit again');
  await expect(grep({ pattern: 'hit', path: 'bin' })).rejects.toMatchObject(toolError(/binary file/));
});

test('a search that passes its deadline says so, and one that is cancelled rejects with the reason', async () => {
  const root = new Root(folderWith({ a: 'é word and more words\n'.repeat(1_000_000) }), false);
  const slow = { pattern: '\\b(\\w+\\s?){30}\\b' };
  await expect(grepTool(root, 5).call(slow, contextWith())).rejects.toMatchObject(toolError(/timed out/));
  const cancelled = grepTool(root).call(slow, contextWith({ signal: AbortSignal.timeout(20) }));
  await expect(cancelled).rejects.toMatchObject({ name: 'TimeoutError' });
});
