import { expect, test } from '@jest/globals';
import { expectOneLine, newUser } from './support.js';

test('a schedule says its times, its cost and what it lacks, and its run can be resumed', async () => {
  const { dogged, json } = await newUser(() => 'Nothing changed.', { embedded: true });
  const add = (...flags) => dogged(['schedule', 'add', 'morning', 'What changed?', ...flags]);
  expectOneLine(await add(), /needs --cron/);
  expectOneLine(await add('--cron', '@daily', '--tz', 'Paris'), /--timezone must be an IANA time zone/);
  expectOneLine(await add('--cron', '@daily', '--max-tokens', '10'), /--max-tokens/);
  expectOneLine(await add('--cron', '* * * * *'), /\$2,880\.00 for 1,440 runs in 24 hours.*--yes/);

  const added = await add(
    '--cron',
    '0 9 1 1 *',
    '--timezone',
    'Europe/Paris',
    '--max-usd',
    '150',
    '--yes',
    '--tag',
    'team=pay',
  );
  expect(added.stdout).toMatch(/in Europe\/Paris:\n( {2}\w{3} \d{4}-01-01 09:00\n){3}$/);
  expect(added.stderr).toMatch(/clocks change.*\nWorst case: \$150\.00 a run\.\nNo worker is serving.*worker`/);

  const { id } = await json(['schedule', 'run', 'morning']);
  const waiting = { id, question: 'What changed?', status: 'running', tags: { team: 'pay' } };
  expect(await json(['status', id])).toMatchObject(waiting);
  expect(await json(['list', '--tag', 'team=pay'])).toMatchObject([
    { ...waiting, startedAt: expect.stringMatching(/^2/) },
  ]);
  expect(await dogged(['schedule', 'list'])).toMatchObject({
    stdout: expect.stringMatching(/morning +0 9 1 1 \* .*Europe\/Paris +\$150\.00 +What changed\?/),
    stderr: expect.stringContaining(`Run ${id} is open`),
  });
  expect(await json(['resume', id])).toMatchObject({ answer: 'Nothing changed.' });

  await json(['schedule', 'remove', 'morning']);
  expectOneLine(await dogged(['schedule', 'remove', 'morning']), /no schedule "morning"/);
});
