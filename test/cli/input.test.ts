import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseBatch, worstCase } from '../../src/cli/batch.js';
import { loadConfig } from '../../src/cli/config.js';
import { describeFailure, exitCodeOf } from '../../src/cli/failure.js';
import { toCount, toDollars, toList } from '../../src/cli/flags.js';
import { readPrices, readText } from '../../src/cli/input.js';
import { hostsFor } from '../../src/cli/queues.js';
import { checkRun } from '../../src/cli/run-input.js';
import { loadSettings } from '../../src/cli/settings.js';
import { parseDecision } from '../../src/cli/watch.js';
import { privateTaskQueue } from '../../src/platform/home.js';
import { programName } from '../../src/platform/invocation.js';
import { shellQuote } from '../../src/workflows/rules/text.js';
import { scratch } from './support.js';

const saved = (content, name = 'file') => join(scratch({ [name]: content }), name);
const check = (options) => checkRun(options, { tools: [] });
const batch = (text, defaults = {}) => parseBatch({ name: 'q.txt', text }, defaults, check);

test('numbers are read as people type them, and doubtful ones are refused', () => {
  expect(['150000', '150,000', '150_000', '150k', '0.15M'].map(toCount)).toEqual(Array(5).fill(150_000));
  expect(['', '1,5', '1.500', '0x10', '1e3', '-1', 'ten'].map(toCount)).toEqual(Array(7).fill(Number.NaN));
  expect(['2', '$2.50', '.5', '2,50', ''].map(toDollars)).toEqual([2, 2.5, 0.5, Number.NaN, Number.NaN]);
  expect(toList('b, c,', toList('a'))).toEqual(['a', 'b', 'c']);
});

test.each([
  [{ maxUsd: 0, contextTokens: 5 }, /^--max-usd must be more than 0; --context-tokens must be a whole number/],
  [{ approvalTimeout: '30' }, /^--approval-timeout must be a duration/],
  [{ id: 'a b' }, /^--id must have no spaces/],
  [{ question: ' \n' }, /^the question is empty/],
  [{ question: 'x'.repeat(2_000_000) }, /^the question is over the limit/],
  [{ domains: ['a b'] }, /allowed domain "a b" is not valid/],
  [{ model: 'llama', maxUsd: 1 }, /No price is known for llama/],
])('a bad setting is named by its flag (%#)', async (options, pattern) => {
  expect(await (async () => check({ question: 'Why?', ...options }))().catch(describeFailure)).toMatch(pattern);
});

test.each([
  ['done', null, 0],
  ['exhausted', 'usd', 3],
  ['stuck', 'loop', 3],
  ['stopped', 'requested', 3],
  ['refused', null, 1],
  ['cancelled', 'requested', 1],
  ['failed', 'workflow', 1],
  ['failed', 'settings', 2],
])('a run that is %s (%s) exits %d', (status, reason, code) => expect(exitCodeOf({ status, reason })).toBe(code));

describe('files', () => {
  const text = 'Où est le café?\n\n東京は?\n';

  test.each([
    ['a byte-order mark and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', text.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('with %s read as a clean one', async (_, content) => expect(await readText(saved(content))).toBe(text));

  test('may hold a replacement character of their own', async () => {
    expect(await readText(saved('Why \ufffd?'))).toBe('Why \ufffd?');
  });

  test('that cannot be used say why', async () => {
    await expect(readText(saved(Buffer.from('Why?\ncafé', 'latin1')))).rejects.toThrow(/line 2: this is not UTF-8/);
    await expect(readText(scratch())).rejects.toThrow(/it is a folder/);
    await expect(readText(saved(Buffer.alloc(33e6, 'a')))).rejects.toThrow(/over the limit of 32 MB/);
    await expect(readPrices(saved('{"m": {"input": 1}}'))).rejects.toThrow(/file: m\.output must be dollars/);
    await expect(readPrices(saved('{"m": '))).rejects.toThrow(/file: not valid JSON/);
  });
});

describe('a batch', () => {
  test("mixes questions and JSON, whose options take the flags' place, and counts a repeat once", () => {
    const lines = ['Café?', '', ' Cafe\u0301? ', '[draft] Why?', '{"question": "How?", "maxUsd": 0.25, "id": "how"}'];
    const entries = batch(lines.join('\n'), { maxUsd: 1 });
    expect(entries.map(({ options }) => options)).toEqual([
      { question: 'Café?', maxUsd: 1 },
      { question: '[draft] Why?', maxUsd: 1 },
      { question: 'How?', maxUsd: 0.25, id: 'how' },
    ]);
    expect(worstCase(entries)).toBe('3 runs. Worst case: $2.25 in all.');
  });

  test('says when a run has no dollar cap', () => {
    expect(worstCase(batch('Why?\n{"question": "How?", "model": "llama"}'))).toMatch(
      /\$2\.00 in all, plus 1 run with no/,
    );
  });

  test.each([
    ['\n \n', /has no questions/],
    ['Why?\n\n{"question": "How?",}', /q\.txt, line 3: not valid JSON/],
    ['{"question": "How?", "max_steps": 3}\nWhy?\n{}', /line 1: .*no setting named max_steps.* line 3: question/],
    ['{"question": "How?", "maxTokens": 10}', /line 1: The budget is too small/],
    ['{"id": "a", "question": "How?"}\n{"id": "a", "question": "Why?"}', /line 2: line 1 has the same id/],
    ['[{"question": "How?"}]', /line 1: give one JSON object a line/],
    ['# Payments\n#12: why?\n```', /line 1: this looks like a comment[^:]*: …}\. line 3: /],
    ['{\n'.repeat(8), /And 3 more lines\.$/],
    ['Why?\n'.repeat(10_001), /over the limit of 10,000 runs/],
  ])('names its bad lines (%#)', (text, pattern) => expect(() => batch(text)).toThrow(pattern));
});

describe('a config', () => {
  const load = (source) => loadConfig(saved(source, 'config.mjs'));

  test('can be an array of tools, a named export or worker options', async () => {
    expect(await load('export default [{ name: "a" }]')).toEqual({ tools: [{ name: 'a' }] });
    expect(await load('export const tools = [{ name: "a" }]')).toEqual({ tools: [{ name: 'a' }] });
    expect(await load('export default { taskQueue: "fleet" }')).toEqual({ taskQueue: 'fleet' });
  });

  test.each([
    ['throw new Error("no database")', /cannot be loaded: no database/],
    ['export const other = 1', /must export/],
    ['export default { name: "a", call() {} }', /must export/],
    ['export default { allowHost: [] }', /no setting named allowHost/],
  ])('that is not one is refused: %s', (source, pattern) => expect(load(source)).rejects.toThrow(pattern));
});

test('a worker is hosted for a run of this root, or on request, and never for another root', async () => {
  const [root, other] = [scratch(), privateTaskQueue(scratch())];
  const hosts = async (flags, taskQueue, served = false) =>
    hostsFor(await loadSettings({ root, ...flags }), { id: 'a', taskQueue, served });
  expect(await hosts({}, privateTaskQueue(root))).toBe(true);
  expect(await hosts({}, 'fleet')).toBe(false);
  expect(await hosts({ worker: true }, 'fleet')).toBe(true);
  expect(await hosts({ worker: true }, other, true)).toBe(false);
  await expect(hosts({ worker: true }, other)).rejects.toThrow(/--root/);
  await expect(hosts({ taskQueue: 'other' }, 'fleet')).rejects.toThrow(/is on task queue "fleet"/);
});

test('a shell reads quoted words back as they were', () => {
  const word = fc.string({ unit: fc.constantFrom(...'aé \'"\\$`~*?;&|<>(){}[]#!=\n東') });
  const words = fc.sample(word, { seed: 1, numRuns: 300 });
  const echoed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`], { encoding: 'utf8' });
  expect(echoed.split('\0').slice(0, -1)).toEqual(words);
});

test('hints name the program as it was started', () => {
  expect(
    [{}, { npm_command: 'exec' }, { DOGGED_CHECKOUT: process.cwd() }, { DOGGED_CHECKOUT: '/my tools' }].map(
      programName,
    ),
  ).toEqual(['dogged', 'npx dogged', 'npm start --', "npm --prefix '/my tools' start --"]);
});

test('only a plain yes approves', () => {
  expect(['y', ' YES ', 'n', 'No, too risky', '', 'yes but', 'nothing'].map(parseDecision)).toEqual([
    { approved: true },
    { approved: true },
    { approved: false },
    { approved: false, reason: 'too risky' },
    undefined,
    undefined,
    undefined,
  ]);
});
