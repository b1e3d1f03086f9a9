// What budgets and recovery assume of OpenAI's protocols, checked through dogged's own provider.
import { describe, expect, test } from '@jest/globals';
import { PICTURE_TOKENS } from '../../src/models/prompt.js';
import { createClient } from '../../src/models/providers/anthropic/index.js';
import { openGateway } from '../../src/models/providers/index.js';
import { chooseModel } from '../../src/runs/setup/model-choice.js';
import { promptTokens, worstCase } from '../../src/workflows/rules/budget/ledger.js';
import { blocksOf } from '../../src/workflows/rules/conversation/messages.js';
import { jsonBytes } from '../../src/workflows/rules/text.js';
import { picture } from '../support/picture.js';
import { liveChoices } from './choices.js';

const inputSchema = { type: 'object', properties: { pattern: { type: 'string' } }, required: ['pattern'] };
const tools = [{ name: 'grep', description: 'Search files.', inputSchema }];
const user = (text) => ({ role: 'user', content: [{ type: 'text', text }] });
// A client with no key looks for one in the background, which can outlast the tests and fail them.
const anthropic = createClient({ apiKey: 'never-sent' });

describe.each(liveChoices().filter(({ provider }) => provider !== 'anthropic'))('$provider', (choice) => {
  const model = chooseModel(choice);

  /** Every reply must come with true counts, within the bound that a run reserves. */
  async function ask(prompt) {
    const { maxTokens = 2000 } = prompt;
    const input = jsonBytes(prompt) + 1000;
    const gateway = await openGateway({ anthropic }, { maxCalls: 1, stallMs: 120_000 });
    const sent = await gateway.send({
      prompt: { model, maxTokens, showThinking: model.efforts.length > 0, ...prompt },
      worst: worstCase(model, { input, output: maxTokens }),
      signal: new AbortController().signal,
    });
    expect([sent.kind, sent.detail, sent.notice]).toEqual(['reply', undefined, undefined]);
    expect(promptTokens(sent.spend)).toBeLessThanOrEqual(input);
    expect(sent.spend.output).toBeLessThanOrEqual(maxTokens);
    return sent;
  }

  test('a call and its reasoning are taken back, and a wrap-up makes no call', async () => {
    const question = user('Call grep for "alpha". When you have its result, call grep for "beta".');
    const { stopReason, content } = await ask({ tools, messages: [question] });
    expect(stopReason).toBe('tool_use');
    const results = blocksOf(content, 'tool_use').map(({ id }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: 'found',
    }));
    const messages = [question, { role: 'assistant', content }, { role: 'user', content: results }];
    await ask({ tools, messages });
    expect((await ask({ tools, messages, noTools: true })).stopReason).toBe('end_turn');
  });

  // A compatible server's model may have no vision.
  if (choice.provider === 'openai') {
    test('the largest picture that is sent is read, within the tokens that are set aside for it', async () => {
      const data = picture('4711', 1568, 1568).toString('base64');
      const { content, spend } = await ask({
        messages: 'Which number is in the picture?',
        picture: { type: 'image/png', data },
      });
      expect(content.at(-1).text).toContain('4711');
      expect(promptTokens(spend)).toBeLessThan(PICTURE_TOKENS);
    });
  }

  test('the limit cuts a reply', async () => {
    expect((await ask({ messages: 'Write 500 words on rivers.', maxTokens: 20 })).stopReason).toBe('max_tokens');
  });

  test('a prompt has the same size when the cache has read it', async () => {
    const prompt = {
      messages: `${'The ledger counts every token that a run spends. '.repeat(150)}Say OK.`,
      cache: true,
    };
    const first = await ask(prompt);
    expect(promptTokens((await ask(prompt)).spend)).toBe(promptTokens(first.spend));
  });

  test('a token is at least a byte, even of rare characters', async () => {
    const { spend } = await ask({ tools, messages: '\ufdfa𠀀🌀'.repeat(200), maxTokens: 16 });
    expect(promptTokens(spend)).toBeGreaterThan(200);
  });
});
