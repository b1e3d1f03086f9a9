import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { APIConnectionError } from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import { assistant, exchange, grep, grepCall, result, start, text, user } from './support.js';

test('an array is played in order, and a surplus request is rejected', async () => {
  const { model, stream } = await start([{ status: 529 }, 'one', { text: 'two' }]);
  await expect(stream()).rejects.toMatchObject({ status: 529 });
  expect((await stream()).content[1].text).toBe('one');
  expect((await stream()).content[1].text).toBe('two');
  await expect(stream()).rejects.toMatchObject({ status: 400 });
  expect(model.rejections).toEqual(['The script has no reply for request 4']);
  expect(model.bill.requests).toBe(2);
});

test('a script that throws is recorded', async () => {
  const { model, create } = await start(() => {
    throw new Error('unexpected turn');
  });
  await expect(create()).rejects.toMatchObject({ status: 400 });
  expect(model.rejections).toEqual(['The script threw on request 1: Error: unexpected turn']);
});

test('a reply that cannot be written or sent is recorded, and the server lives on', async () => {
  const { model, create } = await start([{ calls: [{ tool: 'a', args: { n: 1n } }] }, { status: 7 }, 'fine']);
  await expect(create()).rejects.toMatchObject({ status: 400 });
  await expect(create()).rejects.toThrow(APIConnectionError);
  expect((await create()).stop_reason).toBe('end_turn');
  expect(model.rejections).toEqual([expect.stringContaining('BigInt'), expect.stringContaining('status code')]);
});

test('the script sees the conversation', async () => {
  const turns = [];
  const { model, stream } = await start((turn) => {
    turns.push(turn);
    return { calls: [grepCall(`p${turn.depth}`)] };
  });
  const messages = [user('Why?')];
  messages.push(...exchange(await stream({ messages, tools: [grep] }), '[S1] a.ts:3'));
  const { content } = await stream({ messages, tools: [grep] });
  const failure = result(content[1].id, [text('error: no [S2]')], { is_error: true });
  messages.push(assistant(content), user([failure, text('Look in lib.')]), user('Be brief.'));
  await stream({ messages, tools: [grep] });

  const first = { ...grepCall('p0'), text: '[S1] a.ts:3', isError: false, source: 'S1' };
  const second = { ...grepCall('p1'), text: 'error: no [S2]', isError: true, source: undefined };
  expect(turns[0]).toMatchObject({ index: 0, depth: 0, userText: 'Why?', results: [], allResults: [] });
  expect(turns[2]).toMatchObject({ index: 2, depth: 2, opening: 'Why?', userText: 'Look in lib.\nBe brief.' });
  expect(turns[2].results).toEqual([second]);
  expect(turns[2].allResults).toEqual([first, second]);
  expect(model.requests).toEqual(turns.map(({ request }) => request));
  expect(model.requests[0].messages).toEqual([user('Why?')]);
  expect(turns.some(({ signal }) => signal.aborted)).toBe(false);
});

test.each([
  ['step', { tools: [grep] }],
  ['step', { system: 'Research.' }],
  ['step', { tools: [grep], messages: [user([text('STOP: now'), text('No, go on.')])] }],
  ['wrap_up', { tools: [grep], messages: [user([text('Why?'), text('STOP: now')])] }],
  ['compaction', { tools: [grep], messages: [user('CHECKPOINT: summarise')] }],
  ['helper', {}],
  ['helper', { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }],
])('kind %s (case %#)', async (kind, request) => {
  const { create } = await start((turn) => turn.kind);
  expect((await create(request)).content[1].text).toBe(kind);
});

test('a reply decided after the client left is billed', async () => {
  const leaving = new AbortController();
  const { model, stream } = await start(async ({ signal }) => {
    leaving.abort();
    await once(signal, 'abort');
    return { outputTokens: 70 };
  });
  await expect(stream({}, { signal: leaving.signal })).rejects.toThrow('aborted');
  while (model.bill.requests === 0) await sleep(5);
  expect(model.bill.outputTokens).toBe(70);
  expect(model.rejections).toEqual([]);
});

test('a script interrupted by its signal is neither billed nor blamed', async () => {
  const leaving = new AbortController();
  let waiting;
  const { model, stream } = await start(({ index, signal }) => {
    if (index > 0) return 'next';
    leaving.abort();
    waiting = sleep(60_000, 'late', { signal });
    return waiting;
  });
  await expect(stream({}, { signal: leaving.signal })).rejects.toThrow('aborted');
  await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
  await stream();
  expect(model.bill.requests).toBe(1);
  expect(model.rejections).toEqual([]);
});

test('without keepRequests, requests are still numbered, billed and timed', async () => {
  const { model, create } = await start(({ index }) => `#${index}`, { keepRequests: false });
  expect(model.busyMs).toBe(0);
  await create();
  expect((await create()).content[1].text).toBe('#1');
  expect(model.requests).toEqual([]);
  expect(model.bill.requests).toBe(2);
  expect(model.busyMs).toBeGreaterThan(0);
});
