import { expect, test } from '@jest/globals';
import { splitPlan } from '../../../src/console/web/run/plan.js';

const texts = (reply) => splitPlan(reply).plan?.map(({ text }) => text);

test.each(['## Plan', '**Plan**', 'Plan:', '**Revised plan:**', '### Plan (updated)', 'My new plan'])(
  'a list under "%s" is the plan',
  (heading) => {
    const { plan, rest } = splitPlan(
      `First.\n\n${heading}\n\n1. Read **all** of it\n\n2) Compare\n   - by year\nLast.`,
    );
    expect(plan.map(({ text }) => text)).toEqual(['Read all of it', 'Compare\n- by year']);
    expect(rest).toBe('First.\n\nLast.');
  },
);

test.each(['[x] Read', '✓ Read', 'Read ✅', '~~Read~~', 'Read (done)', 'Read — done'])('"%s" is done', (item) => {
  expect(splitPlan(`Plan\n- ${item}\n- [ ] See what was done`).plan).toEqual([
    { text: 'Read', done: true },
    { text: 'See what was done', done: false },
  ]);
});

test('other replies have no plan', () => {
  expect(texts('Plan\nThere is none.')).toBeUndefined();
  expect(texts('Planets\n1. Mars')).toBeUndefined();
  expect(texts('These are the terms of the pension plan:\n1. Age')).toBeUndefined();
});
