import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SPACE_PROBE } from '../../../../src/platform/temporal/embedded/folder.js';
import { expectOneLine, newUser } from '../../../cli/support.js';

// Filling a real disk takes a mount, so the write is sent to the device that is always full.
(process.platform === 'linux' ? test : test.skip)('a full disk is named until there is space again', async () => {
  const { home, dogged, json } = await newUser([], { embedded: true });
  const fill = () => symlinkSync('/dev/full', join(home, 'temporal', SPACE_PROBE));
  await json(['up']);
  fill();
  expectOneLine(await dogged(['start', 'Why?']), /The disk that holds .*temporal is full/, 1);
  fill();
  const { checks } = JSON.parse((await dogged(['doctor', '--json'])).stdout);
  expect(checks).toContainEqual({ check: 'Connection', status: 'fail', detail: expect.stringContaining('is full') });
  expect(await json(['list'])).toEqual([]);
});
