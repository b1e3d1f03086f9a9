import { expect, test } from '@jest/globals';
import { extended } from '../../../../src/runs/setup/extend-fork.js';
import { planCall } from '../../../../src/workflows/rules/budget/ceilings.js';
import { closedResult, exhausted } from '../../../../src/workflows/rules/run/ending.js';
import { stateWith } from '../../../support/state.js';

test.each([
  ['usd', 'maxUsd', 0.5, 'usd', 0.47],
  ['usd', 'maxUsd', 20, 'usd', 19.99],
  ['tokens', 'maxTokens', 60_000, 'input', 45_000],
])(
  'a %s budget that is not all spent says why it ran out, and an amount that is enough',
  (name, option, cap, field, used) => {
    const state = stateWith({ [option]: cap });
    state.ledger[field] = used;
    expect(planCall(state)).toBe(name);
    const { detail } = closedResult('id', state, { ...exhausted(name), notices: [] });
    const amount = Number(/set aside, and .* is left\. Add at least \$?([\d,.]+)/.exec(detail)[1].replaceAll(',', ''));
    const extend = (more) => () =>
      extended(structuredClone(state), { runId: 'a', status: 'exhausted' }, { [option]: more });
    expect(extend(amount)).not.toThrow();
    expect(extend(amount / 100)).toThrow(/It needs .* more than that/);
  },
);
