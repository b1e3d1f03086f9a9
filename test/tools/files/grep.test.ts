import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CUT } from '../../../src/schema/tool-output.js';
import { parseMatches } from '../../../src/tools/files/grep/ripgrep.js';
import { grepTool } from '../../../src/tools/files/grep/tool.js';
import { Root } from '../../../src/tools/files/root.js';
import { makePdf } from '../../support/pdf.js';
import { contextWith, folderWith, SAVED_AS, stretchesOf, toolError, toolsAt } from '../support.js';

const searcher = (files) => toolsAt(folderWith(files)).grep;
const pathsOf = ({ text }) => text.split('\n').map((line) => line.split(':')[0]);

test.each(Object.keys(SAVED_AS))('searches a file saved as %s', async (form) => {
  const grep = searcher({ 'été.txt': SAVED_AS[form]('café 😀\nno\nun café\n') });
  expect(await grep({ pattern: '^café|café$' })).toMatchObject({
    text: 'été.txt:1:café 😀\nété.txt:3:un café',
    origin: { kind: 'lines' },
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
])('explains why %j is not a pattern', async (pattern, reason) => {
  await expect(searcher({ a: 'a' })({ pattern })).rejects.toMatchObject(toolError(reason));
});

test('finding nothing is not an error, and leaves nothing to quote', async () => {
  for (const files of [{}, { a: 'hay' }]) {
    const output = await searcher(files)({ pattern: 'needle' });
    expect(output).toMatchObject({ text: '', empty: true, note: 'No matches.' });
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
      const piece = shown.replaceAll(CUT, '');
      expect(line.slice(column - 1, column - 1 + piece.length)).toBe(piece);
      expect([shown.startsWith(CUT), shown.endsWith(CUT)]).toEqual([
        column > 1,
        column - 1 + piece.length < line.length,
      ]);
      expect((await read_file({ path: 'a', offset: 2, column })).text).toContain(`2\t${column > 1 ? CUT : ''}${piece}`);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("ripgrep's output is parsed alike wherever its chunks break", async () => {
  const output = Buffer.from('é:1:\x0012:4:é match\nb\x003:1:x\n');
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

test('binary files are skipped, and a log with a late NUL is searched to its end', async () => {
  const grep = searcher({ bin: 'hit\0', log: `hit\n${'filler\n'.repeat(30_000)}hit\0\nhit again\n` });
  expect(await grep({ pattern: 'hit' })).toMatchObject({
    text: 'log:1:hit\nlog:30002:hit\0\nlog:30003:hit again',
    note: 'Not searched: bin (binary).',
  });
  expect((await grep({ pattern: 'again', path: 'log' })).text).toBe('log:30003:hit again');
  await expect(grep({ pattern: 'hit', path: 'bin' })).rejects.toMatchObject(toolError(/binary file/));
});

test('a search that passes its deadline says so, and one that is cancelled rejects with the reason', async () => {
  const root = new Root(folderWith({ a: 'é word and more words\n'.repeat(1_000_000) }), false);
  const slow = { pattern: '\\b(\\w+\\s?){30}\\b' };
  await expect(grepTool(root, { searchMs: 5, conversionMs: 5 }).call(slow, contextWith())).rejects.toMatchObject(
    toolError(/timed out/),
  );
  const cancelled = grepTool(root).call(slow, contextWith({ signal: AbortSignal.timeout(20) }));
  await expect(cancelled).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a cut falls between words where it can, never inside a spaced number, and is marked', async () => {
  const root = folderWith({});
  const { grep, read_file } = toolsAt(root);
  const whole = new Set(['unsafe', 'was', 'N', 'NEEDLE', CUT]);
  for (let shift = 0; shift < 21; shift += 2) {
    const filler = 'unsafe 2 500 000 was '.repeat(40);
    writeFileSync(join(root, 'a'), `${filler}${'was '.repeat(shift)}NEEDLE ${'was '.repeat(shift)}${filler}`);
    const shown = (await grep({ pattern: 'NEEDLE' })).text.slice('a:1:'.length);
    const words = shown.replaceAll('2 500 000', 'N').split(' ');
    expect([words[0], words.at(-1)]).toEqual([CUT, CUT]);
    expect(words.filter((word) => !whole.has(word))).toEqual([]);
  }
  const startAt = async (column) => (await read_file({ path: 'a', column })).text.slice(2, 12);
  expect(await startAt(3)).toBe(`${CUT}safe 2 `);
  expect(await startAt(8)).toBe(`${CUT} 2 500 `);
  expect(await startAt(9)).toBe(`${CUT}500 000`);
  expect(await startAt(10)).toBe(`${CUT}500 000`);
});

test('context lines can be quoted, overlap once, and stop at the ends of the file', async () => {
  const grep = searcher({ a: 'hit\n2\nhit\n4\n5\n6\nhit\n', b: `${'long '.repeat(100)}\r\nhit` });
  expect((await grep({ pattern: 'hit', context: 1 })).text.split('\n')).toEqual([
    ...['a:1:hit', 'a:2:2', 'a:3:hit', 'a:4:4', '--', 'a:6:6', 'a:7:hit', '--'],
    ...[`b:1:${'long '.repeat(80)}${CUT}`, 'b:2:hit'],
  ]);
  const cramped = await grep({ pattern: 'hit', path: 'b', context: 1 }, { maxChars: 200 });
  expect(cramped).toMatchObject({ text: 'b:2:hit', note: 'Only context=0 fits.' });
});

test.each([
  [{ glob: '*.md' }, ['B.MD', 'src/c.md', 'src/deep/d (1).md']],
  [{ glob: '!*.md' }, ['a.ts', 'src/e.ts']],
  [{ glob: 'src/*.{md,ts}' }, ['src/c.md', 'src/e.ts']],
  [{ glob: 'deep/*', path: 'src' }, ['src/deep/d (1).md']],
  [{ glob: 'd (1).md' }, ['src/deep/d (1).md']],
])('%j selects files, and brings back no ignored one', async (args, paths) => {
  const names = ['a.ts', 'B.MD', 'src/c.md', 'src/deep/d (1).md', 'src/e.ts', 'made.md'];
  const grep = searcher({ ...Object.fromEntries(names.map((name) => [name, 'x\nx'])), '.gitignore': 'made.md' });
  expect((await grep({ pattern: 'x', files_only: true, ...args })).text.split('\n')).toEqual(paths);
  expect((await grep({ pattern: 'x', glob: '*.py' })).note).toBe('No file matches the glob.');
});

test('accents match however they are stored or typed', async () => {
  const grep = searcher({ nfc: 'café 한글\ncafe', nfd: 'café 한글'.normalize('NFD') });
  for (const pattern of ['café ', 'café'.normalize('NFD'), '(?i)CAFÉ+', 'caf[éè] ', '한글', '한글'.normalize('NFD')]) {
    expect(pathsOf(await grep({ pattern }))).toEqual(['nfc', 'nfd']);
  }
});

test('documents are searched with the text files, in order of path, and each hit has its page', async () => {
  const grep = searcher({ 'a.pdf': makePdf([['none'], ['a cluster']]), 'b.txt': 'cluster', c: makePdf([['cluster']]) });
  const output = await grep({ pattern: 'cluster' });
  expect(output).toMatchObject({ text: 'a.pdf:5:a cluster\nb.txt:1:cluster\nc:2:cluster', note: undefined });
  expect(stretchesOf(output).map(({ regions }) => regions[0].page)).toEqual([2, undefined, 1]);
});

test('a search names what it did not cover, whether or not something matched', async () => {
  const root = folderWith({
    'a.txt': 'Bern',
    'bad.pdf': '%PDF-1.7 and no more',
    'old.csv': Buffer.from(`${'x\n'.repeat(600_000)}Zürich`, 'latin1'),
    'wide.txt': `x${'é'.repeat(600_000)}`,
    'data.bin': '\0',
    '.env': 'Bern',
    '.gitignore': 'build',
    'build/out': 'Bern',
  });
  symlinkSync(folderWith({ a: 'Bern' }), join(root, 'shared'));
  symlinkSync('a.txt', join(root, 'alias'));
  const { grep } = toolsAt(root);
  for (const [pattern, unread] of [
    ['Bern', ['bad.pdf', 'shared', 'build/', 'data.bin']],
    ['Zürich', ['old.csv', 'bad.pdf', 'shared', 'build/', 'data.bin']],
  ]) {
    const output = await grep({ pattern });
    expect(output.note).toMatch(
      /bad\.pdf \(.*damaged.*\); shared \(links.*data\.bin \(binary.*build\/ \(in .*1 file \(may hold secrets.*: old\.csv \(not UTF-8/,
    );
    expect(output.note).not.toMatch(/alias|wide/);
    expect(output.unread.map(({ source }) => source)).toEqual(unread);
    expect((await grep({ pattern }, { maxChars: 200 })).note).toMatch(/Not searched: 6 files/);
  }
  await expect(grep({ pattern: 'x', path: 'bad.pdf' })).rejects.toMatchObject(toolError(/"bad.pdf".*damaged/));
});

test('documents that are not converted in time are named, and a later search has them', async () => {
  const pdfs = Array.from({ length: 20 }, (_, index) => [`${index}.pdf`, makePdf([['hit']])]);
  const root = new Root(folderWith({ ...Object.fromEntries(pdfs), text: 'hit' }), false);
  const hurried = () => grepTool(root, { searchMs: 30_000, conversionMs: 1 }).call({ pattern: 'hit' }, contextWith());
  const partial = await hurried();
  expect(partial.text).toContain('text:1:hit');
  expect(partial.note).toMatch(/more \(not converted to text yet/);
  const progress = [];
  await grepTool(root).call({ pattern: 'hit' }, contextWith({ progress: (text) => progress.push(text) }));
  expect(progress.at(-1)).toMatch(/^converting documents: \d+ of \d+$/);
  expect(pathsOf(await hurried())).toHaveLength(21);
});

test('a file that was plain text at the last search is looked at again once it changes', async () => {
  const root = folderWith({ a: 'KEY' });
  const { grep } = toolsAt(root);
  expect((await grep({ pattern: 'KEY' })).text).toBe('a:1:KEY');
  writeFileSync(join(root, 'a'), '-----BEGIN RSA PRIVATE KEY-----');
  expect(await grep({ pattern: 'KEY' })).toMatchObject({ text: '', note: expect.stringContaining('may hold secrets') });
});

test('a plain space and apostrophe match typeset ones', async () => {
  const grep = searcher({ a: 'Ann’s 12\u00a0stores' });
  for (const pattern of ["Ann's \\d{1, 2} +stores", '(?x) st ores']) {
    expect(pathsOf(await grep({ pattern }))).toEqual(['a']);
  }
});
