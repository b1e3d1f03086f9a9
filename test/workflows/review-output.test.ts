import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';

const startAgent = useAgents({ shareWorker: true });
const GATEWAY = '<ref src="S1">takes payments through a single gateway</ref>';
const ANSWER = `There is one gateway. ${GATEWAY}\n\nIt takes no payments. ${GATEWAY}\n\nIt is a nice shop.`;

const answering = (other, answer = ANSWER) =>
  startAgent((turn) => {
    if (turn.kind !== 'step') return other(turn);
    return turn.depth === 0 ? call('read_file', { path: 'README.md' }) : answer;
  });

describe('review', () => {
  test('has the helper model judge each quoted statement against its evidence, and books it', async () => {
    const { ask, model } = await answering(() => '1: supported\n2: Contradicted\n3: supported');
    const result = await ask({ review: true });
    expect(result.statements.map(({ check, review }) => [check, review])).toEqual([
      ['quoted', 'supported'],
      ['quoted', 'contradicted'],
      ['unquoted', undefined],
    ]);
    expect(result).toMatchObject({ steps: 2, notices: [], usd: expect.closeTo(model.bill.usd, 8) });
    expect(model.requests[2].model).toMatch(/haiku/);
    expect(JSON.stringify(model.requests[2].messages)).toContain('The shop takes payments through a single gateway.');
  });

  test('goes in batches, is on in `deep`, and can be turned off there', async () => {
    const all = ({ userText }) => [...userText.matchAll(/"n":(\d+)/g)].map(([, n]) => `${n}: partly`).join('\n');
    const { ask, model } = await answering(all, `- A gateway. ${GATEWAY}\n`.repeat(60));
    const { statements } = await ask({ preset: 'deep' });
    expect(statements.map(({ review }) => review)).toEqual(Array(60).fill('partly'));
    await ask({ preset: 'deep', review: false });
    expect(model.requests).toHaveLength(2 + 3 + 2);
  });

  test.each([
    [{ status: 400, message: 'No.' }, /left out 2 of 2 quoted statements.*400/],
    ['2: unsupported', /left out 1 of 2/],
  ])('that fails leaves the report standing, and says so', async (reply, notice) => {
    const result = await (await answering(() => reply)).ask({ review: true });
    expect(result).toMatchObject({ status: 'done', notices: [expect.stringMatching(notice)] });
  });

  test('that cannot be paid for is not made', async () => {
    const { ask, model } = await answering(() => '1: supported');
    const result = await ask({ review: true, prices: { 'claude-haiku-5-5': { input: 5000, output: 5000 } } });
    expect(result.notices).toEqual([expect.stringContaining('dollar budget has no room')]);
    expect(model.requests).toHaveLength(2);
  });
});

describe('schema', () => {
  const schema = { type: 'object', properties: { gateways: { type: 'integer' } }, required: ['gateways'] };

  test('gives a validated output, after one repair', async () => {
    const replies = ['{"gateways": "one"}', '```json\n{"gateways": 1}\n```'];
    const { ask, model } = await answering(() => replies.shift());
    expect(await ask({ schema })).toMatchObject({
      output: { gateways: 1 },
      notices: [],
      usd: expect.closeTo(model.bill.usd, 8),
    });
    expect(JSON.stringify(model.requests[3].messages)).toContain('/gateways must be integer');
  });

  test('gives null and a notice when the repair fails too', async () => {
    const { ask, model } = await answering(() => 'One.');
    expect(await ask({ schema })).toMatchObject({
      status: 'done',
      output: null,
      notices: [expect.stringContaining('not JSON')],
    });
    expect(model.requests).toHaveLength(4);
  });

  test('from zod applies its defaults, transforms and refinements', async () => {
    const { ask } = await answering(() => '{"names": "a,b", "mail": "a@example.com"}');
    const shape = z.object({
      names: z.string().transform((text) => text.split(',')),
      mail: z.email(),
      more: z.boolean().default(false),
    });
    expect((await ask({ schema: shape })).output).toEqual({ names: ['a', 'b'], mail: 'a@example.com', more: false });
    const refused = await ask({ schema: shape.refine(({ more }) => more, 'needs more') });
    expect(refused).toMatchObject({ output: null, notices: [expect.stringContaining('needs more')] });
  });

  test('has its call reserved, so a run that spends its budget still has an output', async () => {
    const { ask, model } = await startAgent((turn) => {
      if (turn.kind === 'format') return '{"gateways": 1}';
      return turn.kind === 'step'
        ? { ...readOn(turn), outputTokens: 'max' }
        : { text: 'Words. '.repeat(1000), outputTokens: 'max' };
    });
    expect(await ask({ schema, maxUsd: 0.4 })).toMatchObject({ status: 'exhausted', output: { gateways: 1 } });
    expect(model.bill.usd).toBeLessThanOrEqual(0.4);
  });

  test.each([
    [{ type: 'objekt' }, /type must be/],
    [{ type: 'object', requierd: ['a'] }, /requierd/],
    [{ $ref: 'https://example.com/schema.json' }, /can't resolve/],
    [[], /must be a JSON Schema object/],
    [z.object({ at: z.date() }), /Date cannot be represented/],
  ])('that is bad is refused before the run starts', async (bad, message) => {
    const { start } = await startAgent([]);
    await expect(start({ schema: bad })).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringMatching(message),
    });
  });
});
