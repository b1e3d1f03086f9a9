import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, test } from '@jest/globals';
import { Child, keepingAlive, Pool, runProgram } from '../../src/platform/children.js';

const folder = mkdtempSync(join(tmpdir(), 'dogged-children-'));
const entry = pathToFileURL(join(folder, 'child.mjs'));
writeFileSync(
  entry,
  `import { parentPort } from 'node:worker_threads';
  (parentPort ?? process).on('message', ({ say = [], exit }) => {
    for (const word of say) parentPort ? parentPort.postMessage(word) : process.send(word);
    if (exit) process.exit(exit);
  });`,
);
afterAll(() => rmSync(folder, { recursive: true }));

describe.each([
  ['a thread', () => Child.thread(entry, 64)],
  ['a process', () => Child.process(entry, [], { execArgv: [] })],
])('%s', (_, start) => {
  test('outlives a wait that is given up, and tells how it ended', async () => {
    const child = start();
    const ask = (request, options) => keepingAlive(child.ask(request, options));
    const watch = () => {
      throw new Error('too slow');
    };
    await expect(ask({}, { watch })).rejects.toThrow('too slow');
    await expect(ask({}, { signal: AbortSignal.timeout(1) })).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(await ask({ say: ['working', 'done'] }, { isReply: (word) => word !== 'working' })).toBe('done');
    await expect(ask({ exit: 3 })).rejects.toMatchObject({ status: 3 });
    await expect(ask({ say: ['late'] })).rejects.toMatchObject({ status: 3 });
  });

  test('is lent again only for the same key, and never after a failure or a close', async () => {
    const pool = new Pool(60_000);
    const lend = (key, work = (child) => child) =>
      pool.use(
        key,
        () => [start(), undefined],
        async (child) => work(child),
      );
    const first = await lend('a');
    expect(await lend('a')).toBe(first);
    const second = await lend('b');
    expect([first.alive, second.alive]).toEqual([false, true]);
    await expect(lend('b', () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
    const third = await lend('b', (child) => {
      pool.close();
      return child;
    });
    expect([second.alive, third === second, third.alive]).toEqual([false, false, false]);
    await keepingAlive(Promise.all([first.ended, second.ended, third.ended]));
  });
});

test.each([
  [process.execPath, 'said', { status: 2, message: 'wrong' }],
  [join(folder, 'missing'), '', { status: 'ENOENT', message: '' }],
])("a program's output, status and complaint are passed on (%#)", async (command, output, expected) => {
  const script = "process.stdin.pipe(process.stdout); console.error('wrong'); process.exitCode = 2";
  let [printed, ending] = ['', {}];
  const check = ({ status, message }) => {
    ending = { status, message };
  };
  const { signal } = new AbortController();
  for await (const chunk of runProgram(command, ['-e', script], { signal, input: ['said'], check })) printed += chunk;
  expect([printed, ending]).toEqual([output, expected]);
});
