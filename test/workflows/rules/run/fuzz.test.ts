// What users and their scripts type is refused or understood. It never crashes a command or a workflow.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseBatch } from '../../../../src/cli/batch.js';
import { toCount, toDollars } from '../../../../src/cli/flags.js';
import { durationSeconds } from '../../../../src/schema/fields.js';
import { parseRunInput } from '../../../../src/schema/options.js';
import { parseReviews } from '../../../../src/workflows/rules/run/review.js';
import { decisionIn, receiveSteering } from '../../../../src/workflows/rules/run/signals.js';
import { jsonBytes } from '../../../../src/workflows/rules/text.js';
import { SEEDED, stateWith } from '../../../support/state.js';

const pieces = (...units) =>
  fc
    .array(fc.oneof(fc.constantFrom(...units), fc.string({ unit: 'binary', maxLength: 2 })))
    .map((parts) => parts.join(''));

function refusal(parse) {
  try {
    parse();
    return 'usage';
  } catch (error) {
    return error.code ?? error;
  }
}

test('a duration is the sum of its parts, and anything else is no number or is refused', () => {
  const part = fc.tuple(fc.nat(999), fc.constantFrom(['s', 1], ['m', 60], ['H', 3600]));
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const text = parts.map(([count, [unit]]) => `${count}${unit}`).join('');
      expect(durationSeconds(text)).toBe(parts.reduce((sum, [count, [, seconds]]) => sum + count * seconds, 0));
    }),
    SEEDED,
  );
  fc.assert(
    fc.property(pieces('1', '.', ',', 'ms', 'h', 'k', ' ', '-', 'e9', '$'), (text) => {
      expect(
        refusal(() =>
          parseRunInput({ question: 'Why?', maxTime: text, maxSteps: toCount(text), maxUsd: toDollars(text) }),
        ),
      ).toBe('usage');
    }),
    SEEDED,
  );
});

test('any batch file gives entries or a usage error', () => {
  const option = fc.dictionary(
    fc.constantFrom('question', 'id', 'maxUsd', 'schema', 'prices', 'tools', '__proto__'),
    fc.jsonValue(),
  );
  const line = fc.oneof(
    option.map((value) => JSON.stringify(value)),
    pieces('{', '}', '[', '"', '#', ':', 'Why?'),
  );
  const check = ({ id: _id, ...options }) => stateWith(parseRunInput(options));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      expect(refusal(() => parseBatch({ name: 'runs', text: lines.join('\n') }, {}, check))).toBe('usage');
    }),
    SEEDED,
  );
});

test('any signal payload leaves a bounded, well-formed inbox and a decision of plain text', () => {
  const payload = fc.oneof(
    fc.jsonValue(),
    fc.dictionary(fc.constantFrom('text', 'call', 'reason'), fc.jsonValue()),
    fc.string({ unit: 'binary' }).map((text) => text.repeat(3000)),
  );
  fc.assert(
    fc.property(fc.array(payload, { maxLength: 12 }), (payloads) => {
      const state = stateWith();
      for (const each of payloads) {
        receiveSteering(state, each);
        const { call = '', reason } = decisionIn(each, ['1.1']);
        expect([call, reason].map((text) => text.isWellFormed())).toEqual([true, true]);
      }
      expect(jsonBytes(state.controls.inbox)).toBeLessThanOrEqual(100_000);
      expect(state.controls.inbox.every((text) => text !== '' && text.isWellFormed())).toBe(true);
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

test('a review gives verdicts only for the statements that were asked about', () => {
  fc.assert(
    fc.property(pieces('1', '2', '12', ': ', '"', 'un', 'supported', 'partly', '\n'), (reply) => {
      expect([...parseReviews(reply, [{ n: 2 }]).keys()].filter((n) => n !== 2)).toEqual([]);
    }),
    SEEDED,
  );
  expect([...parseReviews('{"2": "unsupported", "12": "partly"}', [{ n: 2 }])]).toEqual([[2, 'unsupported']]);
});
