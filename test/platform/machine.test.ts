import { expect, test } from '@jest/globals';
import { checkNode, checkPlatform } from '../../src/platform/machine.js';

test.each([
  ['20.9.0', '2025-01-01', 'fail'],
  ['20.20.0', '2026-04-30', 'ok'],
  ['20.20.0', '2026-05-01', 'warn'],
  ['22.1.0', '2027-04-30', 'ok'],
  ['22.1.0', '2027-05-01', 'warn'],
  ['25.0.0', '2026-06-01', 'ok'],
  ['25.0.0', '2026-06-02', 'warn'],
  ['26.0.0', '2029-05-01', 'warn'],
  ['27.0.0', '2030-04-30', 'ok'],
  ['100.0.0', '2030-01-01', 'ok'],
])('Node %s on %s is %s', (version, day, status) => {
  expect(checkNode(version, new Date(day)).status).toBe(status);
});

test("a platform on which Temporal's core does not load is named, with the cause", async () => {
  const { status, detail } = await checkPlatform(() => Promise.reject(new Error('No prebuilt module found')));
  expect(status).toBe('fail');
  expect(detail).toMatch(new RegExp(`${process.platform} ${process.arch}.*No prebuilt module found.*glibc`));
});
