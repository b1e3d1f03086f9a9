import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { folderWith, toolError } from '../support.js';
import { connect, fileAt, nodeServer } from './support.js';

const odd = (env = {}) => nodeServer([fileAt('odd-server.js')], { env });
const received = async (call) => JSON.parse((await call).text);

async function ownNames({ tools, call }) {
  return Promise.all(tools.map(async ({ name }) => [name, (await received(call(name))).name]));
}

test('every page is read, and names are valid, unique and the same in any order', async () => {
  const names = await ownNames(await connect({ a: odd(), a__b: odd() }, ['a__read']));
  const shown = names.map(([name]) => name);
  expect(new Set(shown).size).toBe(22);
  for (const name of shown) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(shown).toContain('a__write');
  expect(shown).not.toContain('a__read');
  expect(new Set(names.map(([, own]) => own)).size).toBe(11);

  const reversed = odd({ MODE: 'reversed' });
  expect(await ownNames(await connect({ a__b: reversed, a: reversed }, ['a__read']))).toEqual(names);
});

test('only a tool that declares an open world counts as sending text out', async () => {
  const { tools } = await connect({ s: odd() });
  expect(tools.filter(({ sendsOut }) => sendsOut).map(({ name }) => name)).toEqual(['s__read']);
});

test('an argument whose name the API would reject reaches the server under its own', async () => {
  const { tool, call } = await connect({ s: odd() });
  const [name] = tool('s__query').inputSchema.required;
  expect(name).toMatch(/^_filter_\w+$/);
  expect((await received(call('s__query', { [name]: 'x' }))).args).toEqual({ $filter: 'x' });
});

test('replies without text are described, and errors are not retried', async () => {
  const { call } = await connect({ s: odd() });
  const reply = (body) => call('s__read', { reply: body });
  expect(await reply({ result: { content: [], structuredContent: { a: 1 } } })).toEqual({ text: '{"a":1}' });
  expect((await reply({ result: { content: [] } })).note).toMatch(/returned nothing/);
  expect(await reply({ result: { content: [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }] } })).toEqual({
    text: '',
    note: 'Not text, so not shown: audio (audio/wav, 3 bytes).',
  });
  await expect(reply({ result: { content: [], isError: true } })).rejects.toMatchObject(toolError(/no reason/));
  await expect(reply({ error: { code: -32602, message: 'no id' } })).rejects.toMatchObject(toolError(/error: .*no id/));
  await expect(reply({ result: { content: 'text' } })).rejects.toMatchObject(toolError(/Invalid result/));
  await expect(call('s__read', [])).rejects.toMatchObject(toolError(/expected an object/));
});

test('after a crash in mid-call nothing is repeated, and the next calls share one new process', async () => {
  const LOG = join(folderWith({}), 'log');
  const { call } = await connect({ s: odd({ LOG }) });
  await expect(call('s__write', { crash: true })).rejects.toMatchObject(toolError(/outcome is unknown/));
  await expect(call('s__read', { crash: true })).rejects.toMatchObject({ name: 'RetryableToolError' });
  expect(readFileSync(LOG, 'utf8')).toBe('write\nread\n');
  const [one, other] = await Promise.all([received(call('s__read')), received(call('s__write'))]);
  expect(one.pid).toBe(other.pid);
});

test('a server that died or froze between calls is replaced before the next', async () => {
  const { call } = await connect({ s: odd() });
  const first = await received(call('s__read'));
  process.kill(first.pid, 'SIGKILL');
  const second = await received(call('s__write'));
  const frozen = call('s__read', { freeze: true }, { signal: AbortSignal.timeout(200) });
  await expect(frozen).rejects.toMatchObject({ name: 'TimeoutError' });
  const third = await received(call('s__write'));
  expect(new Set([first.pid, second.pid, third.pid]).size).toBe(3);
  expect(() => process.kill(second.pid, 0)).toThrow(/ESRCH/);
});

test('a server that cannot start is explained in its own words, made safe to print', async () => {
  const BROKEN_IF = join(folderWith({}), 'broken');
  const server = odd({ BROKEN_IF, TOKEN: 'token-12345' });
  const { call } = await connect({ s: server });
  writeFileSync(BROKEN_IF, '');
  await expect(call('s__read', { crash: true })).rejects.toThrow(/failed during the call/);
  await expect(call('s__write')).rejects.toMatchObject(toolError(/The call was not made/));
  await expect(connect({ s: server })).rejects.toThrow(
    /"s" cannot be reached: .*printed: \ufffd\[2Jbad token \[hidden\]/,
  );
});

test('a missing command or an endless list fails the start', async () => {
  const typo = { command: join(folderWith({}), 'absent') };
  await expect(connect({ good: odd(), typo })).rejects.toThrow(
    /"typo" cannot be reached: the command .* was not found\. To go on without it, add "disabled": true/,
  );
  await expect(connect({ s: odd({ MODE: 'endless' }) })).rejects.toThrow(/does not end within 1000 pages/);
});

test('closing ends the process for good', async () => {
  const { call, close } = await connect({ s: odd() });
  const { pid } = await received(call('s__read'));
  await close();
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  await expect(call('s__read')).rejects.toThrow(/has been closed/);
});

test.each(['empty cursor', 'empty cursor at the end'])('a list with an %s is read whole', async (MODE) => {
  expect((await connect({ s: odd({ MODE }) })).tools).toHaveLength(11);
});

test("a tool with an invalid schema is left out with a warning, and the server's instructions are given once", async () => {
  const notices = [];
  const { tools } = await connect({ s: odd({ MODE: 'invalid' }) }, [], (notice) => notices.push(notice));
  expect(tools).toHaveLength(11);
  expect(notices).toEqual([expect.stringMatching(/s__bad is left out.*properties\/a\/type/)]);
  expect(tools.filter(({ description }) => description.includes('Read first.'))).toHaveLength(1);
});

test('structured content is shown unless it repeats the text', async () => {
  const { call } = await connect({ s: odd() });
  const shown = async (text, structuredContent) =>
    (await call('s__read', { reply: { result: { content: [{ type: 'text', text }], structuredContent } } })).text;
  expect(await shown('Found 2 tickets.', { tickets: [7, 9] })).toBe('Found 2 tickets.\n{"tickets":[7,9]}');
  expect(await shown('{ "a": 1 }', { a: 1 })).toBe('{ "a": 1 }');
  expect(await shown('words', { result: 'words' })).toBe('words');
});
