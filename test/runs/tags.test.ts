import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { expectOneLine, newUser } from '../cli/support.js';
import { tool } from '../library/support.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents();

test('tags reach tools, results and the list, through sub-agents, continue-as-new, extend and fork', async () => {
  const tags = { customer: randomUUID(), 'équipe/nom': 'Zoë = "x"', constructor: '' };
  const seen = [];
  const tools = [tool('peek', ({ from }, context) => String(seen.push([from, context.tags])))];
  const script = (turn) => {
    if (turn.kind === 'compaction') return 'A summary.';
    const [from] = /Later|summary|^Sub/.exec(turn.userText) ?? [];
    if (from) return call('peek', { from });
    if (/summary|^Sub/.test(turn.opening)) return 'Done.';
    return turn.depth === 0 ? call('delegate', { question: 'Sub' }) : readOn(turn, 150);
  };
  const { start, dogged } = await startAgent(script, { worker: { tools } });
  const run = await start({ tags, contextTokens: 12_000 });
  expect((await run.result()).tags).toEqual(tags);
  await run.extend({ text: 'Later' });
  await run.result();
  const fork = await run.fork({ at: (await run.status()).lastStep, text: 'Later' });
  const shown = [await fork.result(), await run.status(), await run.report()];
  expect(shown.map((each) => each.tags)).toEqual([tags, tags, tags]);
  expect(seen).toEqual(['Sub', 'summary', 'Later', 'Later'].map((from) => [from, tags]));

  const idsWith = async (wanted, subAgents) => (await dogged.list({ tags: wanted, subAgents })).map(({ id }) => id);
  await until(async () => (await idsWith(tags, true)).length === 3);
  expect(await idsWith({ customer: tags.customer, 'équipe/nom': tags['équipe/nom'].normalize('NFD') })).toEqual([
    fork.id,
    run.id,
  ]);
  expect(await idsWith({ ...tags, other: '' })).toEqual([]);
});

test('bad tags are refused, by `start` and by `list`', async () => {
  const { start, dogged } = await startAgent([], { serve: false });
  for (const tags of [
    ['a'],
    { '': 'a' },
    { 'a b': 'c' },
    { n: 1 },
    { big: 'x'.repeat(4000) },
    JSON.parse('{"__proto__":"a"}'),
    new Map([['a', 'b']]),
  ]) {
    await expect(start({ tags })).rejects.toThrow(/^tags (must|is over)/);
    await expect(dogged.list({ tags })).rejects.toThrow(/^tags (must|is over)/);
  }
});

test("a batch line's tags add to those of --tag", async () => {
  const batch = randomUUID();
  const lines = ['Plain', '{"question":"Own","tags":{"team":"b","extra":"1"}}'];
  const files = { 'good.jsonl': lines.join('\n'), 'bad.jsonl': '{"question":"Q","tags":["a"]}' };
  const { dogged, json } = await newUser([], { files });
  await json(['start', '--from', 'good.jsonl', '--tag', `batch=${batch}`, '--tag', 'team=a=1']);
  const runs = await until(async () => {
    const listed = await json(['list', '--tag', `batch=${batch}`]);
    return listed.length === 2 && listed;
  });
  expect(Object.fromEntries(runs.map(({ question, tags }) => [question, tags]))).toEqual({
    Plain: { batch, team: 'a=1' },
    Own: { batch, team: 'b', extra: '1' },
  });
  expectOneLine(await dogged(['start', '--from', 'bad.jsonl', '--tag', 'a=b']), /line 1: tags must be an object/);
  expectOneLine(await dogged(['start', 'Q', '--tag', 'team']), /KEY=VALUE/);
  expectOneLine(await dogged(['start', 'Q', '--tag', 'a=1', '--tag', 'a=2']), /given twice/);
});
