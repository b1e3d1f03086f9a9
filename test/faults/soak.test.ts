import { execFile } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { brokenPromises, differences } from '../../bench/soak/checks.js';
import { PROCESS_TEST_MS } from './support.js';

test(
  'a short soak finds no violation',
  async () => {
    const { error, stdout } = await new Promise((resolve) => {
      const options = { env: process.env, timeout: PROCESS_TEST_MS };
      execFile(process.execPath, ['bench/soak/main.js', '--seed', '2', '--kills', '3'], options, (error, stdout) =>
        resolve({ error, stdout }),
      );
    });
    expect({ error, stdout }).toEqual({ error: null, stdout: expect.stringContaining('Violations: 0') });
    expect(stdout).toContain('3 × SIGKILL');
    expect(stdout).toMatch(/Compared with a twin: [1-9]/);
  },
  PROCESS_TEST_MS + 10_000,
);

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
  expect(found).toEqual(violations.map((words) => expect.stringContaining(words)));
});
