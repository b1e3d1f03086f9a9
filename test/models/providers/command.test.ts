// The command, for a user who has no Anthropic key.
import { describe, expect, test } from '@jest/globals';
import { expectOneLine, newUser, uniqueId } from '../../cli/support.js';
import { call } from '../../support/shop.js';

const NO_ANTHROPIC = { ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: '' };
const COMPATIBLE = ['--provider', 'openai-compatible'];
const script = (turn) => (turn.depth === 0 ? call('list_dir', {}) : `By ${turn.provider}.`);

test('runs, extends and forks with only the settings for OpenAI', async () => {
  const { json } = await newUser(script);
  const [id, options] = [uniqueId('openai'), { env: NO_ANTHROPIC }];
  expect(await json(['run', 'Why?', '--provider', 'openai', '--id', id], options)).toMatchObject({
    answer: 'By openai.',
  });
  expect(await json(['extend', id, 'And?'], options)).toMatchObject({ answer: 'By openai.', steps: 3 });
  const fork = await json(['fork', id, '--at', '1', ...COMPATIBLE, '--model', 'gpt-6-luna'], options);
  expect(fork.answer).toBe('By openai-compatible.');
});

test.each([
  [[], NO_ANTHROPIC, /No Anthropic API key.*--provider openai-compatible/],
  [['--provider', 'gemini'], {}, /provider.*anthropic.*openai-compatible/],
  [['--provider', 'openai'], { OPENAI_API_KEY: '', OPENAI_BASE_URL: '' }, /Set OPENAI_API_KEY/],
  [['--provider', 'openai'], { OPENAI_BASE_URL: 'localhost:11434' }, /OPENAI_BASE_URL must be an http/],
  [COMPATIBLE, {}, /no default model.*--model/],
  [[...COMPATIBLE, '--model', 'qwen3:8b'], {}, /--context-window.*Ollama/],
  [[...COMPATIBLE, '--model', 'q', '--context-window', '32k'], { OPENAI_BASE_URL: '' }, /Set OPENAI_BASE_URL/],
  [['--provider', 'openai', '--tools', 'web_search'], {}, /SearXNG.*--searxng-url/],
  [['--model', 'gpt-6.2-sol', '--max-usd', '1'], {}, /--provider to openai/],
])('%j with %j is refused with the fix', async (flags, env, fix) => {
  const { dogged, model } = await newUser();
  expectOneLine(await dogged(['run', 'Why?', ...flags], { env }), fix);
  expect(model.requests).toEqual([]);
});

test('an OpenAI-style server at ANTHROPIC_BASE_URL gets a message that names --provider', async () => {
  const { dogged } = await newUser([{ status: 404, body: '404 page not found' }]);
  const { stdout, stderr, code } = await dogged(['run', 'Why?']);
  expect(code).toBe(1);
  expect(stdout + stderr).toMatch(/OPENAI_BASE_URL and use\s+--provider openai-compatible/);
});

describe('doctor', () => {
  test.each([
    [[], {}, 'ok', /has claude-sonnet/],
    [[], NO_ANTHROPIC, 'ok', /It has gpt-.*--model and --context-window/],
    [['--provider', 'openai'], NO_ANTHROPIC, 'ok', /has gpt-6.2-sol/],
    [['--provider', 'openai'], { OPENAI_API_KEY: 'a-wrong-key' }, 'fail', /refused the key.*OPENAI_API_KEY/],
    [[...COMPATIBLE, '--model', 'absent'], {}, 'fail', /does not list absent.*It has gpt-/],
  ])('%j with %j checks the model', async (flags, env, status, detail) => {
    const { dogged } = await newUser();
    const { checks } = JSON.parse((await dogged(['doctor', '--json', ...flags], { env })).stdout);
    expect(checks.at(-1)).toEqual({ check: 'Model', status, detail: expect.stringMatching(detail) });
  });
});
