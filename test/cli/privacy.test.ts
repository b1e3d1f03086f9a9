import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { startReceiver } from '../activities/notify/support.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { serve, startSite } from '../tools/web/support.js';
import { newUser, uniqueId } from './support.js';

test('a held call says why at the prompt, in status and in the webhook, and either place can allow its host', async () => {
  const page = { '/c': serve('text/plain', 'A page.') };
  const [one, two, receiver] = [await startSite(page), await startSite(page), await startReceiver()];
  const fetches = [one, one, two, two].map(({ url }, index) => call('web_fetch', { url: `${url}/c?${index}` }));
  const { onTerminal, dogged } = await newUser([call('read_file', { path: 'README.md' }), ...fetches, 'Done.']);
  const id = uniqueId('private');
  const hosts = ['--allow-host', one.host, '--allow-host', two.host];
  const running = onTerminal(['run', 'Why?', '--id', id, ...hosts, '--notify', receiver.url]);

  const why = `The run has read private material (read_file README.md), and this call would send text to ${one.host}.`;
  await running.shows(`Approve 2.1? [y, a to always allow ${one.host}, n,`);
  expect(running.seen.stdout.replace(/\s+/g, ' ')).toContain(why);
  const { stdout } = await dogged(['status', id]);
  expect(stdout).toContain(why);
  expect(stdout).toContain('`--always`');
  await until(() => JSON.stringify(receiver.taken).includes(why));
  expect(one.requests).toEqual([]);

  await sleep(300);
  running.child.stdin.write('a\n');
  await running.shows('Approve 4.1?');
  expect((await dogged(['approve', id, '--always'])).stdout).toContain(`Allowed ${two.host} for the rest of the run`);
  expect((await running.ended).code).toBe(0);
  expect([one.requests.length, two.requests.length]).toEqual([2, 2]);
});
