import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { prune } from '../../src/documents/cache.js';
import { cachedConversion, convertFile } from '../../src/documents/index.js';
import { hasStalled, LIMITS, runInThread } from '../../src/documents/threads.js';
import { makePdf } from '../support/pdf.js';
import { docx, never, p } from './support.js';

const sharedCache = process.env.XDG_CACHE_HOME;
let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'documents-'));
  process.env.XDG_CACHE_HOME = join(folder, 'cache');
});
afterEach(() => {
  rmSync(folder, { recursive: true });
  if (sharedCache) process.env.XDG_CACHE_HOME = sharedCache;
  else delete process.env.XDG_CACHE_HOME;
});

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const read = async (file) => readFileSync((await convertFile(file, never)).path, 'utf8');
const entryFor = (path) => path.replace(/txt$/, 'json');

test('a file is converted once, into a file that only its owner can read', async () => {
  const file = save('a.pdf', makePdf([['One'], ['Two']]));
  expect(await cachedConversion(file)).toBeUndefined();
  const [first, second] = await Promise.all([convertFile(file, never), convertFile(file, never)]);
  expect(first.regions.map(({ page }) => page)).toEqual([1, 2]);
  const { ino, mode } = statSync(first.path);
  expect([second, await cachedConversion(file), await convertFile(file, never)]).toEqual([first, first, first]);
  expect(statSync(first.path).ino).toBe(ino);
  expect([mode & 0o777, statSync(dirname(first.path)).mode & 0o777]).toEqual([0o600, 0o700]);
});

test('a change is noticed though size and modification time are kept, and the old text goes', async () => {
  const file = save('a.rtf', '{\\rtf1 100}');
  utimesSync(file, 1, 1);
  const { path } = await convertFile(file, never);
  utimesSync(save('a.rtf', '{\\rtf1 200}'), 1, 1);
  expect(await read(file)).toBe('200\n');
  expect(readdirSync(dirname(path))).toHaveLength(2);
});

test('a failure is cached until the file changes', async () => {
  const file = save('a.docx', docx(p('Whole')).slice(0, 99));
  await expect(read(file)).rejects.toThrow('damaged');
  expect(await cachedConversion(file)).toEqual({ problem: expect.stringContaining('damaged') });
  expect(await read(save('a.docx', docx(p('Whole'))))).toBe('Whole\n');
});

test.each([
  ['its text is cut short', (path) => truncateSync(path, 5)],
  ['its text is gone', (path) => rmSync(path)],
  ['its entry is cut short', (path) => truncateSync(entryFor(path), 5)],
  [
    'its entry is altered',
    (path) => writeFileSync(entryFor(path), readFileSync(entryFor(path), 'utf8').replace('"page":1', '"page":7')),
  ],
  ['its folder is gone', (path) => rmSync(dirname(path), { recursive: true })],
])('the cache is rebuilt when %s', async (_, damage) => {
  const file = save('a.pdf', makePdf([['One']]));
  const before = await convertFile(file, never);
  damage(before.path);
  expect(await convertFile(file, never)).toEqual(before);
  expect(await read(file)).toContain('One');
});

test('a cache that cannot be written is named', async () => {
  save('cache', 'a file');
  await expect(read(save('a.docx', docx(p('a'))))).rejects.toThrow('XDG_CACHE_HOME');
});

test('a huge file is refused', async () => {
  const file = save('a.pdf', '%PDF-1.7');
  truncateSync(file, 201e6);
  await expect(read(file)).rejects.toThrow('limit of 200 MB');
});

test('pruning removes what is long unused, left over or beyond the size limit, but nothing in use', async () => {
  const age = (path, days) => utimesSync(path, new Date(), new Date(Date.now() - days * 86_400_000));
  const paths = [];
  for (const days of [0, 1, 31]) {
    const { path } = await convertFile(save(`${days}.docx`, docx(p('a'))), never);
    age(entryFor(path), days);
    paths.push(path);
  }
  paths.push(`${paths[0]}.half-written`);
  writeFileSync(paths[3], 'a');
  age(paths[3], 1);
  await prune();
  expect(paths.map((path) => existsSync(path))).toEqual([true, true, false, false]);
  await prune(0);
  expect(paths.map((path) => existsSync(path))).toEqual([true, false, false, false]);
});

test('a caller that gives up does not end the conversion for another', async () => {
  const file = save('a.docx', docx(p('Shared').repeat(20_000)));
  const stop = new AbortController();
  const [first, second] = [convertFile(file, stop.signal), read(file)];
  setTimeout(() => stop.abort('stopped'), 10);
  await expect(first).rejects.toBe('stopped');
  expect(await second).toContain('Shared');
});

test.each([
  ['too much memory', { heapMb: 24 }],
  ['more than 0.001 seconds', { stallMs: 1 }],
])('a conversion that takes %s is stopped, and the next one works', async (reason, limits) => {
  const job = (count) => ({ want: 'text', source: { format: 'docx', bytes: docx(p('a').repeat(count)) } });
  expect(await runInThread(job(100_000), never, { ...LIMITS, ...limits })).toMatchObject({
    problem: expect.stringContaining(reason),
  });
  expect(await runInThread(job(1), never)).toEqual({ text: 'a', regions: [] });
});

test('processes share the cache, and each lives until its conversion is done', async () => {
  const file = save('a.docx', docx(p('Shared')));
  const script = `import('./dist/documents/index.js')
    .then(({ convertFile }) => convertFile(process.argv[1], new AbortController().signal))
    .then(({ path }) => process.stdout.write(path))`;
  const start = () => promisify(execFile)(process.execPath, ['-e', script, file], { env: process.env });
  const [first, second] = await Promise.all([start(), start()]);
  expect([first.stdout, second.stdout]).toEqual(Array(2).fill((await convertFile(file, never)).path));
  expect(await read(file)).toBe('Shared\n');
});

test.each([
  ['busy for a minute', 61, 59, true],
  ['waiting its turn on a loaded machine', 61, 6, false],
  ['idle for five minutes', 301, 0, true],
  ['working on several cores', 30, 90, false],
])('a silent conversion that is %s', (_name, seconds, processorSeconds, stalled) => {
  expect(hasStalled({ ms: seconds * 1000, processorMs: processorSeconds * 1000 }, LIMITS.stallMs)).toBe(stalled);
});
