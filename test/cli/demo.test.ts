import { expect, test } from '@jest/globals';
import { fileAt, newUser } from './support.js';

test('a bare `npm start` is the demo, which needs no key and leaves no worker behind', async () => {
  const user = await newUser();
  const checkout = fileAt('../..');
  const npmStart = {
    main: fileAt('../../scripts/start.js'),
    cwd: checkout,
    env: { INIT_CWD: checkout, ANTHROPIC_API_KEY: '' },
  };
  const { code, stdout, stderr } = await user.dogged([], npmStart);

  expect({ code, stderr }).toMatchObject({ code: 0 });
  expect(stdout).toMatch(
    /0 flagged[\s\S]*3 quotes were found in their sources[\s\S]*workflows\/activities\.js:\d+[\s\S]*scripted-model/,
  );
  expect(stderr).toMatch(/the model is scripted[\s\S]*Killed worker 1.*SIGKILL[\s\S]*no finished call was repeated/);
  expect(stderr).toContain('step 1 ×1, step 2 ×1, step 3 ×2 (one cut off by the kill), step 4 ×1');
  expect(stderr).toContain('worker 1 ran grep, grep, read_file; worker 2 ran calculate');
  expect(stderr).toContain("npm start -- run 'What");
  const pids = [...stderr.matchAll(/Started worker \d \(pid (\d+)\)/g)].map(([, pid]) => Number(pid));
  expect(pids).toHaveLength(2);
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');

  const [, id] = /Run (demo-\w+)/.exec(stdout);
  const extended = await user.dogged(['extend', id, 'And a real question?', '--worker'], npmStart);
  expect(extended).toMatchObject({ code: 2, stderr: expect.stringMatching(/is the demo's.*`npm start -- run`/) });
  expect(user.model.requests).toEqual([]);
});
