import { expect, test } from '@jest/globals';
import { runningServer } from '../../../../src/platform/temporal/embedded/server.js';
import { newUser } from '../../../cli/support.js';

test('a lone `run` starts a killed server again, and finishes', async () => {
  let killed;
  const { env, dogged } = await newUser(
    async () => {
      if (!killed) {
        killed = await runningServer(env);
        process.kill(killed.pid, 'SIGKILL');
      }
      return 'Nothing was lost.';
    },
    { embedded: true },
  );
  expect(await dogged(['run', 'What was lost?'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing was lost.'),
  });
  const revived = await runningServer(env);
  expect(revived.address).toBe(killed.address);
  expect(revived.pid).not.toBe(killed.pid);
});
