import { expect, test } from '@jest/globals';
import { createCanvas } from '@napi-rs/canvas';
import OpenAI from 'openai';
import { start, text, user } from './support.js';

const blank = (width, height, type = 'image/png') => createCanvas(width, height).toBuffer(type).toString('base64');
const showing = (data, media_type = 'image/png') => ({
  messages: [user([{ type: 'image', source: { type: 'base64', media_type, data } }, text('What')])],
});

test.each([
  ['claude-sonnet-5-6', 1000, 1000, 'image/png', 1296],
  ['claude-sonnet-5-6', 5152, 56, 'image/jpeg', 92],
  ['claude-sonnet-4-6', 3136, 56, 'image/webp', 56],
])(
  '%s bills a picture of %i by %i by its patches, after scaling it down',
  async (model, width, height, type, tokens) => {
    const { create } = await start(({ pictures: [sent] }) => `${sent.type} ${sent.width} ${sent.height}`);
    const { usage, content } = await create({ model, ...showing(blank(width, height, type), type) });
    expect([usage.input_tokens, content.at(-1).text]).toEqual([tokens + 1, `${type} ${width} ${height}`]);
  },
);

test.each([
  [/no whole image\/jpeg/, showing(blank(9, 9), 'image/jpeg')],
  [/no whole image\/png/, showing(blank(9, 9).slice(0, 60))],
  [/media_type/, showing(blank(9, 9), 'image/tiff')],
  [/invalid base64/, showing(`data:image/png;base64,${blank(9, 9)}`)],
  [/8000 pixels/, showing(blank(8001, 1))],
])('a bad picture is refused: %s', async (why, request) => {
  await expect((await start(['Seen.'])).create(request)).rejects.toThrow(why);
});

test("OpenAI bills by its own patches, and takes no picture in a tool's message", async () => {
  const { model } = await start(['Seen.']);
  const { chat } = new OpenAI({ apiKey: model.apiKey, baseURL: model.env.OPENAI_BASE_URL, maxRetries: 0 });
  const content = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${blank(320, 320)}` } }];
  const send = (message) => chat.completions.create({ model: 'gpt-6.2-sol', messages: [message] });
  expect((await send(user(content))).usage.prompt_tokens).toBe(120);
  await expect(send({ role: 'tool', tool_call_id: 'a', content })).rejects.toThrow('messages.0.content');
});
