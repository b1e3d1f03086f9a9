import { afterEach, expect, jest, test } from '@jest/globals';
import { grep, start, text, user } from './support.js';

afterEach(() => jest.restoreAllMocks());

const mark = (ttl = '5m') => ({ cache_control: { type: 'ephemeral', ttl } });
const tokens = (count, extra = {}) => text('abcd'.repeat(count), extra);
const says = (...blocks) => ({ messages: [user(blocks)] });

/** Returns a function that gives a request's uncached, read and written tokens. */
async function meter() {
  const { stream } = await start(() => 'ok');
  return async (request) => {
    const { usage } = await stream(request);
    return [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
  };
}

test('a prefix is written, read and extended, unless it changed', async () => {
  const send = await meter();
  expect(await send(says(tokens(600, mark()), tokens(5)))).toEqual([5, 0, 600]);
  expect(await send(says(tokens(600), tokens(7, mark())))).toEqual([0, 600, 7]);
  expect(await send({ ...says(tokens(600), tokens(7), tokens(9)), ...mark() })).toEqual([0, 607, 9]);
  expect(await send(says(tokens(600), tokens(7)))).toEqual([607, 0, 0]);
  expect(await send(says(tokens(601), tokens(7, mark())))).toEqual([0, 0, 608]);
  expect(await send({ ...says(tokens(600, mark())), model: 'claude-opus-5-6' })).toEqual([0, 0, 600]);
});

test("a prefix under the model's minimum is not cached", async () => {
  const send = await meter();
  expect(await send(says(tokens(511, mark())))).toEqual([511, 0, 0]);
  expect(await send(says(tokens(512, mark())))).toEqual([0, 0, 512]);
  expect(await send({ ...says(tokens(4095, mark())), model: 'claude-haiku-4-5' })).toEqual([4095, 0, 0]);
});

test.each([
  [19, {}, 600],
  [20, {}, 0],
  [60, mark(), 600],
])('%i blocks after a write, with %j on it, %i tokens are read', async (added, second, read) => {
  const send = await meter();
  await send(says(tokens(600, mark())));
  const wide = { ...says(tokens(600, second), ...Array(added).fill(tokens(1))), ...mark() };
  expect(await send(wide)).toEqual([0, read, 600 + added - read]);
});

test.each([
  ['5m', 5],
  ['1h', 60],
])('a %s entry expires, unless a hit renews it', async (ttl, minutes) => {
  const send = await meter();
  const clock = jest.spyOn(Date, 'now');
  const readAt = async (minute) => {
    clock.mockReturnValue(minute * 60_000);
    return (await send(says(tokens(600, mark(ttl)))))[1];
  };
  expect(await readAt(0)).toBe(0);
  expect(await readAt(minutes - 1)).toBe(600);
  expect(await readAt(2 * minutes - 2)).toBe(600);
  expect(await readAt(3 * minutes - 1)).toBe(0);
});

test.each([
  [{ tool_choice: { type: 'none' } }, 100],
  [{ output_config: { effort: 'high' } }, 100],
  [{ thinking: { type: 'adaptive', display: 'summarized' } }, 100],
  [{ tool_choice: { type: 'auto' }, output_config: { effort: 'medium' }, max_tokens: 9 }, 0],
])('after %j, %i tokens of messages are rewritten', async (change, rewritten) => {
  const send = await meter();
  const request = { tools: [grep], system: [tokens(600, mark())], ...says(tokens(100, mark())) };
  const [, , all] = await send(request);
  expect(await send({ ...request, ...change })).toEqual([0, all - rewritten, rewritten]);
});

test('each kind of token has its price', async () => {
  const { model, create } = await start(() => ({ outputTokens: 100, searches: 1 }));
  const request = says(tokens(1000, mark('1h')), tokens(2000, mark()), tokens(500));
  const { usage } = await create(request);
  expect(usage.cache_creation).toEqual({ ephemeral_1h_input_tokens: 1000, ephemeral_5m_input_tokens: 2000 });
  await create(request);
  expect(model.bill).toEqual({
    usd: expect.closeTo((1000 * 4 + 2000 * 2.5 + 3000 * 0.1 + 1000 * 2 + 200 * 10) / 1e6 + 0.02, 9),
    tokens: 7200,
    inputTokens: 1000,
    outputTokens: 200,
    cacheReadTokens: 3000,
    cacheWriteTokens: 3000,
    searches: 2,
    requests: 2,
  });
});

test.each([
  [{ model: 'claude-haiku-5-5' }, 100_000, 0.0105],
  [{ model: 'claude-haiku-5-5' }, 100_002, 0.052501],
  [{ model: 'claude-opus-5-6', inference_geo: 'us' }, 1000, 0.0264],
  [{ model: 'local' }, 1000, 0.01],
])('%j with %i tokens in and 1,000 out costs $%d', async (request, input, usd) => {
  const { model, create } = await start([{ outputTokens: 'max' }], { models: { local: { input: 3, output: 7 } } });
  await create({ ...request, ...says(tokens(input)) });
  expect(model.bill.usd).toBeCloseTo(usd, 9);
});

test.each([
  [4, 3],
  [1, 9],
])('at %i bytes a token, three CJK characters count and bill as %i', async (bytesPerToken, count) => {
  const { model, client, create } = await start(['ok'], { bytesPerToken });
  const request = { model: 'claude-sonnet-5-6', ...says(text('日本語')) };
  expect(await client.messages.countTokens(request)).toEqual({ input_tokens: count });
  await create(request);
  expect(model.bill).toMatchObject({ inputTokens: count, requests: 1 });
});

test('less than a byte a token is refused at the start', async () => {
  await expect(start([], { bytesPerToken: 0 })).rejects.toThrow('bytesPerToken must be at least 1');
});
