import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isStuck, recordCompaction, signature } from '../../../../src/workflows/rules/calls/loop-detector.js';
import { observe, vetCalls } from '../../../../src/workflows/rules/calls/observation.js';
import { SEEDED, stateWith } from '../../../support/state.js';

const COMPACT = 'compact';
const range = (count) => Array.from({ length: count }, (_, index) => index);
const lines = (file, from, to, text = `${file} ${from}`) => [
  'read',
  { file, from, to },
  { text, span: { resource: file, from, to } },
];
const miss = (pattern) => ['grep', { pattern }, { text: '', note: 'no matches', empty: true }];
const hit = (pattern, text = pattern) => ['grep', { pattern }, { text }];

/** Plays steps of one call, or `{ together }`. Gives a letter a call: new (.), nothing new (n) or refused (R); ! is a warning. */
function play(steps, options) {
  const state = stateWith({ maxUsd: 1e6, ...options });
  let trail = '';
  for (const step of steps) {
    if (step === COMPACT) {
      recordCompaction(state.detector);
      continue;
    }
    const planned = step.together ?? [step];
    const calls = planned.map(([tool, args], index) => ({ id: `${index}`, useId: `${index}`, tool, args }));
    observe(
      state,
      vetCalls(state, calls).map(({ call, refusal }, index) => ({ call, outcome: refusal ?? planned[index][2] })),
    );
    for (const { type, content } of state.conversation.messages.at(-1).content.splice(0)) {
      if (type === 'tool_result')
        trail += content.includes('not run') ? 'R' : content.includes('nothing new') ? 'n' : '.';
      else if (trail) trail += '!';
    }
    if (isStuck(state.detector)) return { trail: `${trail} stuck`, state };
  }
  return { trail, state };
}

describe('loops, each beside the honest work that looks like it', () => {
  const [a, b] = [hit('a'), hit('b')];
  const header = 'Licensed under the terms below. '.repeat(50);
  const fault = ['grep', { pattern: 'a' }, { error: 'busy', passing: true }];

  test.each([
    ['one call over and over', range(9).map(() => a), '.nnR!RRR stuck'],
    ['polling whose result changes', range(20).map((n) => hit('a', `${n}%`)), '.'.repeat(20)],
    [
      'polling that changes now and then',
      range(9)
        .map((n) => hit('a', `${Math.floor(n / 3)}`))
        .filter((_, n) => n % 3 < 2),
      '.n.n.n',
    ],
    ['a tool that is marked as polling', range(20).map(() => ['poll', {}, { text: 'pending' }]), '.'.repeat(20)],
    ['the same error over and over', range(4).map(() => ['read', {}, { error: 'no such file' }]), '.nnR!'],
    ['retries after a passing fault', [fault, fault, fault, fault, a], '.....'],
    ['the same call five times in a turn', [{ together: range(5).map(() => a) }], '.nnRR'],
    ['a cycle of two', range(9).map((n) => (n % 2 ? b : a)), '..nn!nnRR stuck'],
    [
      'a cycle too long for the repeat window',
      range(30).map((n) => hit(`${n % 12}`)),
      `${'.'.repeat(12)}nnn!nnn stuck`,
    ],
    ['going back to one file between new ones', range(6).map((n) => (n % 2 ? hit(`${n}`) : a)), '..n.n.'],
    [
      'covered lines at shifted offsets',
      [lines('f', 1, 100), ...range(8).map((n) => lines('f', n + 2, 90))],
      '.nnn!nnn stuck',
    ],
    ['creeping on by one line', range(14).map((n) => lines('f', n, n + 100)), '.......!...... stuck'],
    [
      'paging through a long file',
      range(40).map((n) => lines('f', n * 100, n * 100 + 100, 'same text')),
      '.'.repeat(40),
    ],
    ['paging with some overlap', range(20).map((n) => lines('f', n * 50, n * 50 + 100)), '.'.repeat(20)],
    ['files that share a long header', range(20).map((n) => lines(`f${n}`, 1, 50, header)), '.'.repeat(20)],
    ['different patterns with the same long matches', range(8).map((n) => hit(`${n}`, header)), '.nnn!nnn stuck'],
    ['different calls with the same short answer', range(20).map((n) => hit(`${n}`, 'ok')), '.'.repeat(20)],
    ['batch work with the same long receipt', range(20).map((n) => ['save', { n }, { text: header }]), '.'.repeat(20)],
    ['searches that never find anything', range(14).map((n) => miss(`${n}`)), '......!...... stuck'],
    [
      'a few searches that find nothing',
      [...range(5).map((n) => miss(`${n}`)), a, ...range(5).map((n) => miss(`x${n}`))],
      '.'.repeat(11),
    ],
    ['thirty searches in a turn that find nothing', [{ together: range(30).map((n) => miss(`${n}`)) }], '.'.repeat(30)],
    ['a spiral across compactions', range(9).flatMap(() => [a, COMPACT]), '..nRR!RRR stuck'],
    [
      'reading again what compaction removed',
      [...range(15).map((n) => hit(`${n}`)), COMPACT, ...range(15).map((n) => hit(`${n}`))],
      '.'.repeat(30),
    ],
    ['one file again after every compaction', range(6).flatMap((n) => [a, hit(`${n}`), COMPACT]), '.'.repeat(12)],
  ])('%s', (_name, steps, trail) => {
    expect(play(steps).trail).toBe(trail);
  });

  test('1 and 1 refuses any immediate repeat, and no other', () => {
    expect(play([a, a, b, a], { repeatLimit: 1, repeatWindow: 1 }).trail).toBe('.R.n');
  });
});

test('a signature does not depend on the order of keys', () => {
  expect(signature('t', { a: 1, b: { c: 2, d: 3 } })).toBe(signature('t', { b: { d: 3, c: 2 }, a: 1 }));
  expect(signature('t', { a: [1, 2] })).not.toBe(signature('t', { a: [2, 1] }));
});

test('work that keeps finding something new is never stopped, and the state stays bounded', () => {
  const stale = fc.oneof(
    fc.nat(5).map((n) => hit(`old ${n}`)),
    fc.nat(500).map((n) => miss(`${n}`)),
    fc.constant(COMPACT),
  );
  fc.assert(
    fc.property(fc.array(fc.array(stale, { maxLength: 2 }), { minLength: 250, maxLength: 300 }), (gaps) => {
      const { trail, state } = play(gaps.flatMap((gap, n) => [lines(`file ${n}`, 1, 9), ...gap]));
      expect(trail).not.toMatch(/stuck/);
      expect(JSON.stringify(state.detector).length).toBeLessThan(25_000);
    }),
    { ...SEEDED, numRuns: 4 },
  );
});

test('any endless round of the same calls ends as stuck, after a warning', () => {
  fc.assert(
    fc.property(
      fc.array(
        fc.oneof(
          fc.nat(20).map((n) => hit(`${n}`)),
          fc.constant(COMPACT),
        ),
        { maxLength: 20 },
      ),
      (round) => {
        expect(play(range(12).flatMap(() => [hit('first'), ...round])).trail).toMatch(/!.+ stuck$/);
      },
    ),
    { ...SEEDED, numRuns: 40 },
  );
});
