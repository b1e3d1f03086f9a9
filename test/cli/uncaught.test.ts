import { expect, test } from '@jest/globals';
import { call } from '../support/shop.js';
import { fileAt, newUser } from './support.js';

const script = ({ depth, results }) => (depth === 0 ? call('careless', {}) : results[0].text);
const CONFIG = ['--config', fileAt('stray-config.js')];

function expectStacks(stderr, { apiKey }) {
  expect(stderr).toMatch(/A stray rejection with \[key]\n\s+at .*careless.*stray-config\.js:\d+/);
  expect(stderr).toMatch(/A stray exception\n\s+at .*stray-config\.js:\d+/);
  expect(stderr).not.toContain(apiKey);
}

test("the worker outlives a tool's stray errors, and logs their stacks", async () => {
  const user = await newUser(script);
  const queue = ['--task-queue', user.home];
  const worker = user.begin(['worker', ...CONFIG, ...queue]);
  await worker.shows('Worker ready');
  expect((await user.json(['run', 'Why?', ...queue])).answer).toContain('Finished all the same.');
  const { code, stderr } = await worker.stop('SIGTERM');
  expect(code).toBe(0);
  expectStacks(stderr, user.model);
});

test('so does the worker that a run hosts', async () => {
  const user = await newUser(script);
  const { code, stdout, stderr } = await user.dogged(['run', 'Why?', ...CONFIG, '--json']);
  expect([code, JSON.parse(stdout).answer]).toEqual([0, expect.stringContaining('Finished all the same.')]);
  expectStacks(stderr, user.model);
});
