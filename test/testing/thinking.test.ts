import { expect, test } from '@jest/globals';
import { assistant, exchange, grep, grepCall, start, text, user } from './support.js';

const base = { system: 'Research.', tools: [grep], thinking: { type: 'adaptive', display: 'summarized' } };
const script = ({ depth }) => ({ thinking: `Thought ${depth}`, calls: [grepCall(), grepCall()] });
const UNBOUND = 'bound to a different conversation';

/** Three steps: thinking opens messages 1, 3 and 5. */
async function converse(extra = {}) {
  const server = await start(script);
  const request = { ...structuredClone(base), messages: [user('Why?')], ...extra };
  for (let step = 0; step < 3; step++) request.messages.push(...exchange(await server.stream(request)));
  return { ...server, request };
}

const omit =
  (...indices) =>
  ({ messages }) => {
    for (const index of indices) messages[index].content.shift();
  };
const set = (fields) => (request) => Object.assign(request, fields);
const setBlock =
  (index, fields) =>
  ({ messages }) =>
    Object.assign(messages[index].content[0], fields);

test.each([
  ['appending', ({ messages }) => messages.push(user('More'))],
  ['forking', ({ messages }) => messages.splice(3, 4, user('Instead'))],
  ['other settings', set({ tool_choice: { type: 'none' }, output_config: { effort: 'low' }, max_tokens: 50 })],
  ['a cache mark', setBlock(2, { cache_control: { type: 'ephemeral' } })],
  ['a string spelled as a block', set({ system: [text('Research.')] })],
  [
    'key order',
    set({ tools: [{ ...grep, input_schema: { properties: grep.input_schema.properties, type: 'object' } }] }),
  ],
  ['omitting the oldest thinking', omit(1)],
  ['omitting the newest thinking', omit(5)],
  ['omitting all thinking', omit(1, 3, 5)],
  ['another model', set({ model: 'claude-opus-5-6', system: 'Other.' })],
])('signatures survive %s', async (_name, change) => {
  const { model, create, request } = await converse();
  change(request);
  await create(request);
  expect(model.bill.requests).toBe(4);
});

test.each([
  ['an edited system prompt', set({ system: 'Research!' }), UNBOUND],
  ['a reworded tool', set({ tools: [{ ...grep, description: 'Find.' }] }), UNBOUND],
  ['an added tool', set({ tools: [grep, { ...grep, name: 'find' }] }), UNBOUND],
  ['a shortened result', setBlock(4, { content: 'foun' }), UNBOUND],
  ['a result turned into an error', setBlock(4, { is_error: true }), UNBOUND],
  ['edited arguments', ({ messages }) => Object.assign(messages[3].content[1], { input: {} }), UNBOUND],
  ['inserted text', ({ messages }) => messages[2].content.push(text('Note')), UNBOUND],
  ['a deleted step', ({ messages }) => messages.splice(1, 2), UNBOUND],
  ['omitting middle thinking', omit(3), UNBOUND],
  ['edited thinking', setBlock(3, { thinking: 'Other' }), 'cannot be modified'],
  ['a made-up signature', setBlock(3, { signature: 'abc' }), 'cannot be modified'],
])('signatures break on %s', async (_name, change, message) => {
  const { create, request } = await converse();
  change(request);
  await expect(create(request)).rejects.toThrow(message);
});

test.each([1, 5])('the thinking of message %i, once omitted, cannot come back', async (index) => {
  const { create, request } = await converse();
  const omitted = request.messages[index].content.shift();
  request.messages.push(...exchange(await create(request)));
  await create(request);
  request.messages[index].content.unshift(omitted);
  await expect(create(request)).rejects.toThrow(UNBOUND);
});

test('older models check the block but not its prefix', async () => {
  const { create, request } = await converse({ model: 'claude-opus-5' });
  await create({ ...request, system: 'Other.' });
  setBlock(1, { thinking: 'Other' })(request);
  await expect(create(request)).rejects.toThrow('cannot be modified');
});

test('drop_block recovers from a broken prefix, with its beta header', async () => {
  const { create, request } = await converse();
  const thinking = { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } };
  const edited = { ...request, system: 'Other.', thinking };
  await expect(create(edited)).rejects.toThrow('block_binding');
  const headers = { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' };
  expect((await create(edited, { headers })).stop_reason).toBe('tool_use');
});

test('a turn cannot end in thinking', async () => {
  const { create } = await start(['', 'fine']);
  const { content } = await create();
  const sendBack = (blocks) => create({ messages: [user('Hi'), assistant(blocks), user('Go on')] });
  await expect(sendBack(content)).rejects.toThrow('cannot be `thinking`');
  await sendBack([...content, text('A')]);
});

test('two servers give the same ids and signatures, and no id twice', async () => {
  const [one, two] = [await converse(), await converse()];
  expect(one.request).toEqual(two.request);
  const ids = one.request.messages.slice(1).flatMap(({ content }) => content.flatMap(({ id }) => id ?? []));
  expect(new Set(ids).size).toBe(6);
});

test.each([
  ['shown when asked for', base, ['12345678'], 2],
  ['billed but empty by default', {}, [''], 2],
  ['absent on an opt-in model', { model: 'claude-sonnet-4-6' }, [], 0],
  ['shown by default before 4.7', { model: 'claude-sonnet-4-6', thinking: { type: 'adaptive' } }, ['12345678'], 2],
  ['absent when switched off', { model: 'claude-sonnet-5-5', thinking: { type: 'between_tools' } }, [], 0],
])('thinking is %s', async (_name, request, thoughts, tokens) => {
  const { stream } = await start([{ thinking: '12345678', text: 'A' }]);
  const { content, usage } = await stream(request);
  expect(content.flatMap(({ thinking }) => thinking ?? [])).toEqual(thoughts);
  expect(usage).toMatchObject({ output_tokens: tokens + 1, output_tokens_details: { thinking_tokens: tokens } });
});
