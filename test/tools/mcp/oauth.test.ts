import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { credentialsPath } from '../../../src/tools/mcp/oauth.js';
import { folderWith, toolError, toolsAt } from '../support.js';
import { startServer } from './http-server.js';
import { connect } from './support.js';

const { DOGGED_HOME = '' } = process.env;
const home = folderWith({});
process.env.DOGGED_HOME = home;
afterAll(() => {
  process.env.DOGGED_HOME = DOGGED_HOME;
});

/** Follows the address in a notice, as a user's browser would. */
function browser(visit = (url) => fetch(url)) {
  const visits = [];
  return { visits, onNotice: (notice) => visits.push(visit(new URL(notice.split('\n')[1]))) };
}

test('one sign-in serves later workers, and its tokens reach neither a result nor a file tool', async () => {
  const { url, state } = await startServer({ oauth: true });
  const server = { url, headers: { 'X-Team': 'for the server alone' } };
  const { visits, onNotice } = browser();
  await connect({ s: server }, [], onNotice);
  const { call } = await connect({ s: server }, [], onNotice);
  expect(visits).toHaveLength(1);
  expect(await (await visits[0]).text()).toContain('You can close this tab');
  expect(JSON.parse((await call('s__who')).text).authorization).toBe('Bearer [hidden]');
  expect(state.requests.filter(({ pathname, headers }) => pathname !== '/mcp' && headers['x-team'])).toEqual([]);

  const path = credentialsPath(server);
  expect(statSync(path).mode & 0o077).toBe(0);
  await expect(toolsAt(home).read_file({ path: relative(home, path) })).rejects.toMatchObject(toolError(/secrets/));
});

test('an expired token is refreshed once for all calls and workers, and a revoked one is reported', async () => {
  const { url, state } = await startServer({ oauth: true });
  const { visits, onNotice } = browser();
  const [one, other] = [await connect({ s: { url } }, [], onNotice), await connect({ s: { url } }, [], onNotice)];
  state.access.clear();
  await Promise.all([one.call('s__who'), one.call('s__who')]);
  await other.call('s__who');
  expect(state.issued).toHaveLength(4);

  state.access.clear();
  state.refresh.clear();
  await expect(one.call('s__who')).rejects.toThrow(/needs a sign-in/);
  expect(visits).toHaveLength(1);
  await connect({ s: { url } }, [], onNotice);
  expect((await one.call('s__who')).text).toContain('Bearer');
});

test('a callback that is not of this sign-in is ignored', async () => {
  const { url } = await startServer({ oauth: true });
  const { visits, onNotice } = browser(async (address) => {
    const stray = await fetch(`${address.searchParams.get('redirect_uri')}?code=wrong&state=wrong`);
    await fetch(address);
    return stray.status;
  });
  await connect({ s: { url } }, [], onNotice);
  expect(await visits[0]).toBe(400);
});

test('a server that registers no clients takes a client id', async () => {
  const { url, state } = await startServer({ oauth: true, registers: false });
  const { onNotice } = browser();
  await expect(connect({ s: { url } }, [], onNotice)).rejects.toThrow(/HTTP 401.*oauth\.clientId/);
  await connect({ s: { url, oauth: { clientId: 'ours', scope: 'read' } } }, [], onNotice);
  expect(state.grant).toMatchObject({ client_id: 'ours', scope: 'read' });
});

test('a refusal is named', async () => {
  const { url } = await startServer({ oauth: true, approves: false });
  await expect(connect({ s: { url } }, [], browser().onNotice)).rejects.toThrow(/refused \(access_denied\)/);
});
