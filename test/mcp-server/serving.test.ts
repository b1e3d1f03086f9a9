// `dogged mcp` and `/mcp`, through the official client.
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import fc from 'fast-check';
import { splitPages } from '../../src/mcp-server/read-run.js';
import { MAIN, never, newUser, scratch, uniqueId } from '../cli/support.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';

const MODES = { '2026-07-28': { pin: '2026-07-28' }, '2025-11-25': 'legacy' };
const clients = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

async function connect(version, transport) {
  const client = new Client({ name: 'editor', version: '1' }, { versionNegotiation: { mode: MODES[version] } });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  clients.push(client);
  await client.connect(transport);
  expect(client.getNegotiatedProtocolVersion()).toBe(version);
  async function ask(name, args = {}) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    return isError ? { error: content[0].text } : structuredContent;
  }
  const reach = (id, status) =>
    until(async () => {
      const run = await ask('get_run', { id, wait_seconds: 2 });
      return run.status === status && run;
    });
  return { client, transport, faults, ask, reach };
}

const overStdio = (version, { root, env }, args = []) =>
  connect(
    version,
    new StdioClientTransport({
      command: process.execPath,
      args: [MAIN, 'mcp', ...args],
      cwd: root,
      env,
      stderr: 'ignore',
    }),
  );

test('a run outlives a killed server, and a new one on the other protocol collects its long report', async () => {
  const lines = Array.from({ length: 900 }, (_, line) => `Line ${'x'.repeat(30 + (line % 7))} of the answer.`);
  let isKilled = false;
  const user = await newUser((turn) => (isKilled ? lines.join('\n\n') : never(turn)));
  const config = join(scratch({ 'loud.mjs': 'console.log("Loading.");\nexport default [];' }), 'loud.mjs');
  const args = ['--config', config, '--max-usd', '3', '--max-total-usd', '4'];
  const first = await overStdio('2026-07-28', user, args);
  const { tools } = await first.client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(
    ['start_research', 'start_survey', 'get_run', 'steer_run', 'cancel_run', 'list_runs'].sort(),
  );

  const { id } = await first.ask('start_research', { question: 'What is in the shop?' });
  expect(await first.ask('start_research', { question: 'What is in the shop?' })).toMatchObject({ id, started: false });
  await until(() => user.model.requests.length === 1);
  expect(await first.ask('get_run', { id })).toMatchObject({ status: 'running', max_usd: 3 });
  expect(first.faults).toEqual([]);
  process.kill(first.transport.pid, 'SIGKILL');

  const second = await overStdio('2025-11-25', user, args);
  expect((await second.ask('start_research', { question: 'And more?' })).error).toMatch(
    /\$1\.00 is left of the \$4\.00/,
  );
  isKilled = true;
  await until(() => user.model.requests.length === 2);
  const { pages } = await second.reach(id, 'done');
  expect(pages).toBe(3);
  const parts = await Promise.all([1, 2, 3].map((page) => second.ask('get_run', { id, page })));
  expect(parts.flatMap(({ report }) => report.match(/Line x+ of the answer\./g))).toEqual(lines);
  expect((await second.ask('get_run', { id, page: 4 })).error).toBe('This report has 3 pages.');
  expect((await second.ask('steer_run', { id, text: 'More.' })).error).toContain('has ended');
  expect(await second.ask('start_research', { question: 'And more?' })).toMatchObject({ started: true });
});

test.each(Object.keys(MODES))('at /mcp, on %s, a caller stays within what the command set', async (version) => {
  const user = await newUser(() => call('read_file', { path: 'README.md' }));
  const server = user.begin(['serve', '--port', '0', '--json', '--max-usd', '1', '--approve', 'read_file']);
  const [theirs, foreign] = [uniqueId('theirs'), uniqueId('foreign')];
  await server.shows('Open that link');
  await Promise.all([
    user.json(['start', 'Mine?', '--id', theirs, '--approve', 'read_file']),
    user.json(['start', 'Elsewhere?', '--id', foreign, '--root', scratch()]),
  ]);
  const { url, token } = JSON.parse(server.seen.stdout);
  expect((await fetch(`${url}/mcp`, { method: 'POST', body: '{}' })).status).toBe(401);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const { ask, reach } = await connect(
    version,
    new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }),
  );

  expect((await ask('start_research', { question: 'Q?', max_usd: 1.01 })).error).toContain('at most $1.00');
  expect((await ask('start_research', { question: 'Q?', root: '/' })).error).toContain('root');
  expect((await ask('start_research', { question: 'Q?', max_usd: 0.0001 })).error).not.toContain('maxUsd');
  expect((await ask('start_research', { question: 'Elsewhere?', id: foreign })).error).toContain('is taken');
  const starts = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((n) => ask('start_research', { question: `Q${n}?` })));
  const ids = starts.flatMap(({ id }) => id ?? []);
  expect(ids).toHaveLength(5);
  expect(starts.find(({ error }) => error).error).toContain('--max-total-usd');

  const [id] = ids;
  expect(await reach(id, 'waiting')).toMatchObject({
    approvals: [{ tool: 'read_file' }],
    next: expect.stringContaining('needs the user'),
  });
  expect(await ask('steer_run', { id, text: 'Approved.' })).toEqual({ id, sent: 'steer' });
  expect((await ask('get_run', { id })).status).toBe('waiting');
  await ask('cancel_run', { id });
  expect((await reach(id, 'cancelled')).report).toContain('ancelled');
  const again = { question: 'Q8?', max_usd: 0.9, id: uniqueId('own') };
  expect(await ask('start_research', again)).toMatchObject({ id: again.id, started: true });
  expect(await ask('start_research', again)).toMatchObject({ id: again.id, started: false });

  expect((await ask('cancel_run', { id: theirs })).error).toContain('started by the user');
  expect((await ask('get_run', { id: foreign })).error).toContain('has no run');
  const listed = async () => (await ask('list_runs')).runs.map((run) => run.id).sort();
  await until(async () => (await listed()).includes(again.id));
  expect(await listed()).toEqual([...ids, again.id, theirs].sort());
});

test('a survey gives its whole grid, and reaches nothing outside the root', async () => {
  const table = ['name', ...Array.from({ length: 150 }, (_, row) => `Shop ${row} ${'sells kettles '.repeat(8)}`)];
  const cell = ({ userText }) => ({
    value: /Shop \d+/.exec(userText)[0],
    quotes: [/Shop \d+ sells/.exec(userText)[0]],
  });
  const user = await newUser((turn) => JSON.stringify({ Shop: cell(turn) }), {
    files: { 'shops.csv': table.join('\n') },
  });
  const { ask, reach } = await overStdio('2026-07-28', user, ['--no-review', '--preset', 'plan']);
  const columns = [{ name: 'Shop' }];
  const { id } = await ask('start_survey', { columns, rows: 'shops.csv' });
  const { pages, progress } = await reach(id, 'done');
  expect([pages > 1, progress.read]).toEqual([true, 150]);
  const parts = await Promise.all(Array.from({ length: pages }, (_, at) => ask('get_run', { id, page: at + 1 })));
  expect(new Set(parts.flatMap(({ report }) => report.match(/Shop \d+/g))).size).toBe(150);

  const outside = await ask('start_survey', { columns, rows: join(scratch({ 'other.csv': 'a\nb' }), 'other.csv') });
  expect((await reach(outside.id, 'failed')).detail).toContain('outside the root');
});

test('with no key it still answers, and a start says what to set', async () => {
  const { root, env } = await newUser();
  const { ask } = await overStdio('2025-11-25', { root, env: { ...env, ANTHROPIC_API_KEY: '' } });
  expect((await ask('start_research', { question: 'Why?' })).error).toContain('ANTHROPIC_API_KEY');
  expect((await ask('list_runs')).runs).toEqual([]);
});

test('pages join to the whole text, and split no character', () => {
  const text = fc.array(fc.constantFrom('a', '\n', '😀', 'word ')).map((parts) => parts.join(''));
  const property = fc.property(text, fc.integer({ min: 2, max: 9 }), (whole, most) => {
    const pages = splitPages(whole, most);
    expect(pages.join('')).toBe(whole);
    expect(pages.filter((page) => page.length > most || !page.isWellFormed())).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
