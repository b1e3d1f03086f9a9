import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { describeModel } from '../../../../src/models/catalog.js';
import { durationSeconds } from '../../../../src/schema/fields.js';
import { planCall, planWrapUp } from '../../../../src/workflows/rules/budget/ceilings.js';
import { book, priced, tokensOf } from '../../../../src/workflows/rules/budget/ledger.js';
import { observe } from '../../../../src/workflows/rules/calls/observation.js';
import { inputBound, promptBound } from '../../../../src/workflows/rules/conversation/context.js';
import { tell } from '../../../../src/workflows/rules/conversation/conversation.js';
import { wrapUpInstruction } from '../../../../src/workflows/rules/conversation/prompts.js';
import { takeReply } from '../../../../src/workflows/rules/conversation/reply.js';
import { SEEDED, stateWith } from '../../../support/state.js';

const usage = { input: 1000, cacheWrite: 2000, cacheRead: 4000, output: 500 };

test.each([
  ['claude-sonnet-5-6', usage, 0.0124],
  ['us.anthropic.claude-sonnet-5-6-v1:0', usage, 0.01364],
  ['claude-haiku-4-5@20251001', usage, 0.0064],
  ['claude-haiku-5-5', usage, 0.00064],
  ['claude-haiku-5-5', { ...usage, cacheRead: 100_000 }, 0.008],
  ['constructor', usage, 0],
])('prices %s', (id, used, usd) => {
  expect(priced(describeModel(id), used).usd).toBe(usd);
});

test('adds the fee for searches and the surcharge for US inference, and takes a price table', () => {
  expect(priced(describeModel('claude-sonnet-5-6'), usage, { searches: 2, usInference: true }).usd).toBe(0.03364);
  expect(priced(describeModel('claude-sonnet-5-6', { 'claude-sonnet-5-6': { input: 1, output: 2 } }), usage).usd).toBe(
    0.0049,
  );
});

test.each([
  ['30m', 1800],
  ['1h 30m', 5400],
  ['1.5H', 5400],
  ['250ms', 0.25],
  ['30', Number.NaN],
  ['5 months', Number.NaN],
  ['-5m', Number.NaN],
])('reads the duration %s', (text, seconds) => {
  expect(durationSeconds(text)).toBe(seconds);
});

const turns = fc.array(
  fc.record({
    lost: fc.integer({ min: 0, max: 5 }).map((n) => n === 0),
    cached: fc.boolean(),
    output: fc.constantFrom(0.01, 0.5, 1),
    results: fc.array(fc.nat(7000), { minLength: 1, maxLength: 12 }),
  }),
  { minLength: 1, maxLength: 6 },
);

test('whatever the replies and results, no ceiling is passed and a wrap-up is always affordable', () => {
  const options = fc.record({
    model: fc.constantFrom('claude-sonnet-5-6', 'claude-haiku-5-5', 'claude-fable-5-2'),
    maxUsd: fc.integer({ min: 25, max: 200 }).map((cents) => cents / 100),
    maxTokens: fc.integer({ min: 15_000, max: 900_000 }),
    maxSteps: fc.integer({ min: 1, max: 30 }),
  });
  fc.assert(
    fc.property(options, turns, (settings, script) => {
      const state = stateWith(settings);
      const bill = (kind, output, input = inputBound(state)) => {
        const spend = priced(
          state.setup.model,
          { input: 0, cacheWrite: 0, cacheRead: 0, [kind]: input, output },
          { usInference: true },
        );
        book(state.ledger, spend);
        return spend;
      };
      for (let n = 0, plan = planCall(state); typeof plan !== 'string' && n < 60; n++, plan = planCall(state)) {
        const { lost, cached, output, results } = script[n % script.length];
        const spend = bill(
          cached && !lost ? 'cacheRead' : 'cacheWrite',
          Math.ceil(plan.maxTokens * (lost ? 1 : output)),
        );
        expect(spend.usd).toBeLessThanOrEqual(plan.worst.usd);
        if (lost) continue;
        const content = results.map((_, index) => ({
          type: 'tool_use',
          id: `${n}-${index}`,
          name: 'read',
          input: { n, index },
        }));
        const { calls } = takeReply(state, { kind: 'reply', stopReason: 'tool_use', content, spend }, plan);
        observe(
          state,
          calls.map((call, index) => ({ call, outcome: { text: `${call.useId}é`.padEnd(results[index], 'é') } })),
        );
      }
      tell(state.conversation, 'instruction', wrapUpInstruction('The budget is spent.'));
      const last = planWrapUp(state);
      expect(last).toHaveProperty('maxTokens');
      bill('input', last.maxTokens, last.squeezeTo && promptBound(state.setup) + last.squeezeTo);
      expect(state.ledger.usd).toBeLessThanOrEqual(settings.maxUsd);
      expect(tokensOf(state.ledger)).toBeLessThanOrEqual(settings.maxTokens);
      expect(state.ledger.steps).toBeLessThanOrEqual(settings.maxSteps);
    }),
    { ...SEEDED, numRuns: 60 },
  );
});
