import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { termsOf } from '../../src/runs/queue-claims.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { expectOneLine, never, newUser, uniqueId } from './support.js';

const files = { '.env': 'PASSWORD=hunter22' };
const readsEnv = (turn) => (turn.index === 0 ? call('read_file', { path: '.env' }) : 'Done.');
const sawSecret = ({ model }) => JSON.stringify(model.requests).includes('hunter22');

test('any option is a term unless it is known to give nothing, and so are keys and addresses', () => {
  const options = { root: 'a', maxModelCalls: 2, allowSecrets: false, allowHosts: [], yetToCome: true };
  const env = { ANTHROPIC_BASE_URL: 'http://localhost:1', OPENAI_API_KEY: ' ', https_proxy: 'p', TERM: 'xterm' };
  expect(Object.keys(termsOf(options, env))).toEqual(['yetToCome', 'ANTHROPIC_BASE_URL', 'HTTPS_PROXY']);
});

test("a run takes nothing from the folder's worker, and what is started for that worker does", async () => {
  const [user, other] = [await newUser(readsEnv, { files }), await newUser(readsEnv)];
  await user.begin(['worker', '--allow-secrets'], { env: other.model.env }).shows('Worker ready');
  const id = uniqueId('plain');
  const { code, stderr } = await user.dogged(['run', 'What is the password?', '--id', id]);
  expect({ code, stderr }).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/its own, because.*--allow-secrets/),
  });
  expect([sawSecret(user), other.model.requests]).toEqual([false, []]);
  expectOneLine(await user.dogged(['serve', '--port', '0']), /process \d+ is serving.*ANTHROPIC_BASE_URL/);

  await user.json(['start', 'What is the password?']);
  await until(() => sawSecret(other));
});

test('a worker that starts later gets no run of other settings, and resume can change them', async () => {
  let isStuck = true;
  const user = await newUser((turn) => (isStuck ? never(turn) : readsEnv({ index: turn.allResults.length })), {
    files,
  });
  const id = uniqueId('first');
  const env = { OPENAI_API_KEY: 'mistyped-key' };
  const first = user.begin(['run', 'What is the password?', '--id', id, '--allow-secrets'], { env });
  await until(() => user.model.requests.length === 1);
  expectOneLine(await user.dogged(['worker']), /process \d+ is serving.*--allow-secrets/);
  expectOneLine(await user.dogged(['start', 'Why?']), /would give this one its settings \(--allow-secrets\)/);
  await first.stop('SIGKILL');
  expectOneLine(
    await user.dogged(['worker', '--allow-secrets']),
    /open run "first-.*\(OPENAI_API_KEY\).*resume first-/,
  );
  const stored = readdirSync(user.home, { recursive: true }).filter((name) => name.endsWith('.json'));
  expect(stored.map((name) => readFileSync(join(user.home, name), 'utf8')).join()).toMatch(/^(?!.*mistyped).*OPENAI/s);

  isStuck = false;
  expect(await user.json(['resume', id])).toMatchObject({ answer: 'Done.' });
  expect(sawSecret(user)).toBe(false);
});

test('a run leaves alone one that waits for the worker, and is continued on its own queue', async () => {
  const user = await newUser(() => 'Done.');
  const { id: waiting } = await user.json(['start', 'Who?']);
  await until(async () => (await user.json(['list'])).some(({ id }) => id === waiting));
  const { id } = await user.json(['run', 'Why?', '--allow-secrets']);
  expect(await user.json(['extend', id, 'And how?'])).toMatchObject({ status: 'done' });
  expect(user.model.requests).toHaveLength(2);
});
