import { expect, test } from '@jest/globals';
import { applyMemorySignal, describeNotes, memoryNote } from '../../../../src/workflows/rules/run/memory.js';

const NOW = Date.parse('2026-03-10T12:00:00Z');
const noteOf = (id, question, answer) => memoryNote({ id, question, followUps: [], status: 'done', answer });
const remember = (notes) => notes.reduce((kept, note) => applyMemorySignal(kept, 'remember', note), []);
const long = (ending) => `${'word '.repeat(400)}${ending}`;

test('only the latest answer to the same question is given at length', () => {
  const notes = remember([
    noteOf('a', 'Prices?', long('OLD')),
    noteOf('b', 'Prices?', long('NEW')),
    noteOf('c', 'Staff?', long('OTHER')),
  ]);
  expect(describeNotes(notes, 'Prices?', NOW).match(/OLD|NEW|OTHER/g)).toEqual(['NEW']);
});

test('long notes say where they are cut, are bounded, and push out no others', () => {
  const notes = remember(Array.from({ length: 30 }, (_, n) => noteOf(`r${n}`, `Question ${n}`, '語'.repeat(9000))));
  expect(notes).toHaveLength(30);
  expect(Buffer.byteLength(JSON.stringify(notes))).toBeLessThan(130_000);
  expect(describeNotes(notes, 'Question 29', NOW)).toMatch(/語 \[The rest is not kept\.\]$/);
});

test.each([
  [
    { date: '2026-03-10', time: '09:00:00' },
    '(2026-03-10) Found.\nWritten at 09:00:00 UTC, 3h 00m before this run began.',
  ],
  [
    { date: '2026-03-03', time: '11:00:00' },
    '(2026-03-03) Found.\nWritten at 11:00:00 UTC, 7 days before this run began.',
  ],
  [{}, 'Found.'],
])('a note of %j says when it was written', (when, text) => {
  expect(describeNotes([{ runId: 'a', text: 'Found.', ...when }], 'Any', NOW)).toBe(text);
});
