import { afterEach, expect, jest, test } from '@jest/globals';
import { extended } from '../../../src/runs/setup/extend-fork.js';
import { stateWith } from '../../support/state.js';

afterEach(() => jest.useRealTimers());

test.each([
  ['2030-01-01', ['Why?', 'And now?']],
  ['2030-02-03', ['Why?', 'Today is 2030-02-03 (UTC).', 'And now?']],
])('a run of 2030-01-01 that is extended on %s is told %j', (day, told) => {
  jest.useFakeTimers({ now: new Date('2030-01-01') });
  const state = stateWith();
  jest.setSystemTime(new Date(day));
  const { conversation } = extended(state, { runId: 'first', status: 'done' }, { text: 'And now?' });
  expect(conversation.messages[0].content.map(({ text }) => text)).toEqual(told);
});
