import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { withLock } from '../../../../src/platform/temporal/embedded/lock.js';
import { scratchFolders } from '../scratch.js';

const scratch = scratchFolders();

test('holders take turns, and one that fails lets the next in', async () => {
  const folder = scratch();
  const events = [];
  const hold = async () => {
    events.push('in');
    await sleep(30);
    events.push('out');
    throw new Error('failed');
  };
  await Promise.allSettled([1, 2, 3].map(() => withLock(folder, hold)));
  expect(events).toEqual(['in', 'out', 'in', 'out', 'in', 'out']);
});

test.each([
  ['of a process that has ended', () => spawnSync('true').pid, 0],
  ['whose pid is in use again', () => process.pid, -60],
  ['from before the clock was set back', () => process.pid, 3600],
  ['that is a stray file', () => '.DS_Store', 0],
])('a claim %s is cleared at the first try', async (_name, owner, seconds) => {
  const claims = join(scratch(), 'locks');
  const claim = join(claims, `${owner()}-old`);
  mkdirSync(claims);
  writeFileSync(claim, '');
  utimesSync(claim, 0, Date.now() / 1000 + seconds);
  const held = withLock(join(claims, '..'), async () => readdirSync(claims));
  expect(await Promise.race([held, sleep(0, 'waited')])).toEqual([expect.not.stringMatching(/old$/)]);
});
