import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { grepCall, start } from './support.js';

const runLiveTests = (env) =>
  promisify(execFile)(
    process.execPath,
    ['--experimental-vm-modules', 'node_modules/jest/bin/jest.js', '-c', 'test/live/jest.config.js'],
    { env: { ...process.env, ...env } },
  );

function obliging({ request, opening, pictures }) {
  if (pictures.length > 0) return 'It is 4711.';
  if (opening.startsWith('Call grep')) return { text: 'Searching.', calls: [grepCall()] };
  if (opening.startsWith('Write 500 words')) return 'river '.repeat(500);
  if (request.tools?.[0].name !== 'web_search') return { thinking: 'Working it out.', text: 'OK' };
  const page = { type: 'web_search_result', url: 'https://a.test/', title: 'A' };
  return {
    content: [
      { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'a' } },
      { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [page] },
    ],
  };
}

test('the scripted model meets all that the live tests assume of the real API', async () => {
  const { model } = await start(obliging, { bytesPerToken: 1 });
  await runLiveTests({ ...model.env, OPENAI_API_KEY: '' });
  expect(model.rejections).toEqual([expect.stringContaining('bound to a different conversation')]);
  expect(model.bill).toMatchObject({ requests: 16, searches: 1 });
});

test.each([
  ['openai', {}, 8],
  ['openai-compatible', { LIVE_MODEL: 'gpt-6-luna' }, 7],
])('and all that they assume of %s', async (provider, env, requests) => {
  const asked = new Set();
  const { model } = await start((turn) => asked.add(turn.provider) && obliging(turn), { bytesPerToken: 1 });
  await runLiveTests({ ...model.env, ANTHROPIC_API_KEY: '', ...env });
  expect([...asked, ...model.rejections]).toEqual([provider]);
  expect(model.bill.requests).toBe(requests);
});

test('without a key, the live tests fail with one line', async () => {
  const { model } = await start([]);
  await expect(runLiveTests({ ...model.env, ANTHROPIC_API_KEY: '', OPENAI_API_KEY: '' })).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Set ANTHROPIC_API_KEY .*\n$/),
  });
});
