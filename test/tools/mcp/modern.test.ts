import { expect, test } from '@jest/globals';
import { startServer } from './http-server.js';
import { connect, fileAt, nodeServer } from './support.js';

test('a stdio server of MCP 2026-07-28 is used, kept between calls, and restarted', async () => {
  const { call, tool } = await connect({ s: nodeServer([fileAt('modern-server.js')]) });
  const pid = async () => JSON.parse((await call('s__who')).text).pid;
  const first = await pid();
  expect(await pid()).toBe(first);
  process.kill(first, 'SIGKILL');
  expect(await pid()).not.toBe(first);
  expect(tool('s__who').description).toContain('Ask politely.');
});

test('an HTTP server of MCP 2026-07-28 gets the arguments that it wants as headers', async () => {
  const { call } = await connect({ s: { url: (await startServer()).url } });
  expect(JSON.parse((await call('s__who', { region: 'eu' })).text).region).toBe('eu');
});
