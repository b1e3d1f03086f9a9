import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { runTable, statusesNamed } from '../../src/cli/commands/list.js';
import { fit, wrapMarkdown } from '../../src/cli/terminal/layout.js';
import { approvalLines, budgetLeft } from '../../src/cli/terminal/story.js';
import { toJson } from '../../src/workflows/rules/text.js';

const NOW = Date.parse('2026-01-02T12:00:00Z');
const RUNS = [
  {
    id: 'mail-1',
    status: 'waiting',
    reason: 'approval',
    steps: 12,
    usd: 0.21,
    startedAt: '2026-01-02T11:55:00Z',
    lastAction: 'send_email "東京"',
    question: 'Who must be told?',
  },
  {
    id: '調査-2',
    status: 'exhausted',
    reason: 'steps',
    steps: 1,
    usd: 1.5,
    startedAt: '2025-12-30T11:00:00Z',
    lastAction: null,
    question: 'Why 🚀?',
  },
];
const linesOf = (runs, width) => runTable(runs, width, NOW).map(({ text }) => text);

test('the table lines up wide characters', () => {
  expect(linesOf(RUNS, 120)).toEqual([
    'ID      STATUS     WAITS FOR  STEPS  SPEND  AGE  LAST ACTION        QUESTION',
    'mail-1  waiting    approval      12  $0.21   5m  send_email "東京"  Who must be told?',
    '調査-2  exhausted                 1  $1.50   3d                     Why 🚀?',
  ]);
});

test('on a narrow terminal, what has no room goes on a second line', () => {
  expect(linesOf(RUNS, 36)).toEqual([
    'ID      STATUS     WAITS FOR  STEPS',
    'mail-1  waiting    approval      12',
    '  $0.21 · 5m · send_email "東京"',
    '調査-2  exhausted                 1',
    '  $1.50 · 3d',
  ]);
});

test('no line of the table is wider than the terminal, and ids stay whole', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', ' ', '東', '👩‍👩‍👧', 'e\u0301', '\n', '\t', '\u001b'),
    maxLength: 80,
  });
  const property = fc.property(text, text, fc.integer({ min: 8, max: 200 }), (lastAction, question, width) => {
    const lines = linesOf([{ ...RUNS[0], lastAction, question }, RUNS[1]], width);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
    expect(lines.join('')).not.toMatch(/\p{Cc}/u);
    expect(lines[1]).toMatch(/^mail-1/);
  });
  fc.assert(property, { seed: 1 });
});

test('cutting never splits a character', () => {
  expect([5, 4, 3].map((width) => fit('a👩‍👩‍👧東京', width))).toEqual(['a👩‍👩‍👧…', 'a👩‍👩‍👧…', 'a…']);
});

test('the status filter takes statuses and their two kinds', () => {
  expect(['open', 'Done'].map(statusesNamed)).toEqual([['running', 'paused', 'waiting'], ['done']]);
  expect(() => statusesNamed('finished')).toThrow(/--status must be/);
});

test('JSON keeps its value and shows nothing invisible', () => {
  const value = { text: 'a\u009b\u202e\u200b\u{e0041}\u007f\u001b é東' };
  expect(toJson(value)).toBe('{"text":"a\\u009b\\u202e\\u200b\\udb40\\udc41\\u007f\\u001b é東"}');
  expect(JSON.parse(toJson(value))).toEqual(value);
});

test('an approval shows all of its arguments', () => {
  const args = { to: 'a@example.com', body: 'long '.repeat(5000) };
  expect(JSON.parse(approvalLines({ id: '1.1', tool: 'send_email', args })[1].text)).toEqual(args);
});

test('only budgets that are set are shown as left', () => {
  const used = { steps: 19, tokens: 10_000, usd: 0.5, seconds: 30 };
  expect(budgetLeft(used, { steps: 20, tokens: null, usd: 2, seconds: null })).toBe('1 step, $1.50 left');
  expect(budgetLeft(used, { steps: 50, tokens: 150_000, usd: null, seconds: 20 })).toBe(
    '31 steps, 140k tokens, 0s left',
  );
});

test("a report's prose is wrapped, but not its code or addresses", () => {
  const kept = ['```', 'const total = price * count + shipping;', '```'];
  const markdown = ['- one two three four five six', ...kept, 'See https://example.com/a/very/long/path'].join('\n');
  expect(wrapMarkdown(markdown, 20).split('\n')).toEqual([
    '- one two three four',
    '  five six',
    ...kept,
    'See',
    'https://example.com/a/very/long/path',
  ]);
});
