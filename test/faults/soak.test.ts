import { execFile } from 'node:child_process';
import { expect, test } from '@jest/globals';
import {
  brokenAccounts,
  brokenEffects,
  brokenPromises,
  differences,
  rawErrors,
  undelivered,
} from '../../bench/soak/checks.js';
import { DoggedError } from '../../src/schema/errors.js';
import { PROCESS_TEST_MS } from './support.js';

test(
  'a short soak finds no violation',
  async () => {
    const { error, stdout } = await new Promise((resolve) => {
      const options = { env: process.env, timeout: PROCESS_TEST_MS };
      execFile(process.execPath, ['bench/soak/main.js', '--seed', '2', '--faults', '40'], options, (error, stdout) =>
        resolve({ error, stdout }),
      );
    });
    expect({ error, stdout }).toEqual({ error: null, stdout: expect.stringContaining('Violations: 0') });
    for (const kind of ['Process', 'Gateway', 'Tool', 'Operator']) expect(stdout).toMatch(new RegExp(`${kind}: [1-9]`));
    expect(stdout).toMatch(/Compared with a twin: [1-9]/);
  },
  PROCESS_TEST_MS + 10_000,
);

const containing = (phrases) => phrases.map((words) => expect.stringContaining(words));

const sound = {
  result: { status: 'done', answer: 'A', usd: 1, estimatedUsd: 0.5, tokens: 100, budget: { usd: 2, tokens: 200 } },
  model: { bill: { usd: 0.8, tokens: 90 }, rejections: [] },
  calls: [{ tool: 'send', page: '1.1', idempotencyKey: 'a' }],
  requests: ['one', 'two'],
};
const ending = (change) => ({ result: { ...sound.result, ...change } });

test.each([
  [{ requests: ['one', 'one', 'two'] }, []],
  [{ requests: ['one', 'other'] }, ['requests differ']],
  [ending({ answer: 'B' }), ['its twin with']],
  [ending({ usd: 0.7 }), ['below the bill']],
  [ending({ estimatedUsd: 0 }), ['more measured']],
  [ending({ tokens: 201 }), ['past the cap']],
  [{ calls: [...sound.calls, ...sound.calls] }, ['side effect was repeated']],
  [{ calls: ['a', 'b'].map((idempotencyKey) => ({ page: '1.1', idempotencyKey })) }, ['one idempotency key']],
])('the soak judges a run with %j', (change, violations) => {
  const subject = { ...sound, ...change };
  const found = [...brokenPromises(subject), ...differences(subject, sound)];
  expect(found).toEqual(containing(violations));
});

const tree = {
  result: { status: 'done', answer: 'A', usd: 1, tokens: 100, steps: 5, budget: { usd: 2, tokens: null, steps: 10 } },
  used: { usd: 0.8, tokens: 90, steps: 4 },
  caps: { usd: 2, steps: 10 },
};
const closing = (change) => ({ result: { ...tree.result, ...change } });

test.each([
  [{}, []],
  [closing({ usd: 0.7 }), ['0.7 usd, below the bill']],
  [closing({ steps: 3 }), ['3 steps, below the bill']],
  [{ inherited: { usd: 0, tokens: 20, steps: 0 } }, ['100 tokens, below the bill of 110']],
  [closing({ steps: 11 }), ['ledger has 11 steps, past the cap']],
  [closing({ budget: { usd: null, steps: 10 } }), ['its cap of 2 usd is null']],
  [{ result: undefined, used: { ...tree.used, usd: 2.1 } }, ['it used 2.1 usd, past the cap']],
  [closing({ answer: ' ' }), ['nothing to read']],
  [closing({ status: 'failed' }), ['it failed']],
])('the soak judges a tree with %j', (change, violations) => {
  expect(brokenAccounts({ ...tree, ...change })).toEqual(containing(violations));
});

test.each([
  [['1:a', '2:b'], false, []],
  [['1:a', '1:a'], false, ['was repeated']],
  [['1:a', '1:a'], true, []],
  [['1:a', '1:b'], true, ['under two keys']],
  [['1:a', '2:a'], false, ['shares its key', 'shares its key']],
])('the soak judges the side effects %j, after a reset: %j', (sends, wasReset, violations) => {
  const calls = sends
    .map((send) => send.split(':'))
    .map(([page, idempotencyKey]) => ({ tool: 'send', runId: 'run', page, idempotencyKey }));
  expect(brokenEffects({ calls, wasReset })).toEqual(containing(violations));
});

test('the soak notices lost steering and raw errors', () => {
  expect(undelivered({ steering: ['One.', 'Two.'], lastRequest: 'Two.' })).toEqual(['One.']);
  expect(rawErrors('status', new DoggedError('not_found', 'There is no run "a".'))).toEqual([]);
  expect(rawErrors('status', new DoggedError('not_found', '5 NOT_FOUND: gone'))).toHaveLength(1);
  expect(rawErrors('status', new Error('Failed to describe workflow'))).toHaveLength(1);
});
