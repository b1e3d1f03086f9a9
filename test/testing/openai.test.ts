// The scripted server as OpenAI's own SDK sees it.
import { describe, expect, test } from '@jest/globals';
import OpenAI from 'openai';
import { grepCall, start, user } from './support.js';

const MODEL = 'gpt-6.2-sol';
const parameters = { type: 'object', properties: { pattern: { type: 'string' } } };
const THEN_ANSWER = (turn) => (turn.depth === 0 ? { thinking: 'Hm.', text: 'Looking.', calls: [grepCall()] } : 'Done.');

async function open(script, options) {
  const { model } = await start(script, options);
  return { model, client: new OpenAI({ apiKey: model.apiKey, baseURL: model.env.OPENAI_BASE_URL, maxRetries: 0 }) };
}

describe('Responses', () => {
  const tool = { type: 'function', name: 'grep', parameters, strict: false };
  const request = { model: MODEL, store: false, include: ['reasoning.encrypted_content'], tools: [tool] };

  async function secondRequest(change) {
    const { client, model } = await open(THEN_ANSWER);
    const { output } = await client.responses.create({ ...request, input: 'Hi' });
    const answer = { type: 'function_call_output', call_id: output[2].call_id, output: 'found' };
    const next = { ...request, input: [user('Hi'), ...output, answer] };
    return { model, reply: client.responses.stream({ ...next, ...change(next.input) }).finalResponse() };
  }

  test("the SDK's accumulator reads a stream, after output was sent back as it came", async () => {
    const { reply, model } = await secondRequest(() => ({}));
    const { output, usage } = await reply;
    expect(output.at(-1)).toMatchObject({ phase: 'final_answer', content: [{ text: 'Done.' }] });
    expect(usage.total_tokens).toBeLessThan(model.bill.tokens);
  });

  const without = (index) => (input) => ({ input: input.toSpliced(index, 1) });
  const changed = (index, fields) => (input) => ({ input: input.with(index, { ...input[index], ...fields }) });

  test.each([
    [/required 'reasoning' item/, without(1)],
    [/required following item/, (input) => ({ input: [...input.slice(0, 2), user('Next')] })],
    [/tool_result|tool_use/, without(4)],
    [/could not be verified/, changed(1, { encrypted_content: 'partial' })],
    [/its phase/, changed(2, { phase: undefined })],
    [/store/, () => ({ store: undefined })],
    [/strict/, () => ({ tools: [{ ...tool, strict: undefined }] })],
    [
      /missing items/,
      () => ({ tools: [{ ...tool, parameters: { ...parameters, properties: { a: { type: 'array' } } } }] }),
    ],
    [/max_tokens/, () => ({ max_tokens: 100 })],
  ])('refuses a request for %s', async (cause, change) => {
    const { reply, model } = await secondRequest(change);
    await expect(reply).rejects.toMatchObject({ status: 400 });
    expect(model.rejections).toEqual([expect.stringMatching(cause)]);
  });
});

describe('Chat Completions', () => {
  const request = { model: MODEL, tools: [{ type: 'function', function: { name: 'grep', parameters } }] };

  test("the SDK's accumulator reads a stream, which has usage only if that is asked for", async () => {
    const { client, model } = await open(THEN_ANSWER);
    const ask = (extra) => client.chat.completions.stream({ ...request, messages: [user('Hi')], ...extra });
    const { choices, usage } = await ask({ stream_options: { include_usage: true } }).finalChatCompletion();
    expect(choices[0]).toMatchObject({
      finish_reason: 'tool_calls',
      message: { content: 'Looking.', tool_calls: [{ function: { name: 'grep', arguments: '{"pattern":"x"}' } }] },
    });
    expect(usage.total_tokens).toBe(model.bill.tokens);
    expect((await ask().finalChatCompletion()).usage).toBeUndefined();
  });

  test.each([
    ['gemini', /thought_signature/],
    ['openrouter', /reasoning_details/],
  ])('%s refuses a call that comes back without its reasoning', async (chatServer, cause) => {
    const { client, model } = await open(THEN_ANSWER, { chatServer });
    const { choices } = await client.chat.completions.create({ ...request, messages: [user('Hi')] });
    const [{ extra_content: _signature, ...bare }] = choices[0].message.tool_calls;
    const messages = [
      user('Hi'),
      { role: 'assistant', tool_calls: [bare] },
      { role: 'tool', tool_call_id: bare.id, content: 'found' },
    ];
    await expect(client.chat.completions.create({ ...request, messages })).rejects.toMatchObject({ status: 400 });
    expect(model.rejections).toEqual([expect.stringMatching(cause)]);
  });
});
