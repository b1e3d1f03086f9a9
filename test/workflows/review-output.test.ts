import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { renderReport } from '../../src/client.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';

const startAgent = useAgents({ shareWorker: true });
const GATEWAY = '<ref src="S1">takes payments through a single gateway</ref>';
const ANSWER = `There is one gateway. ${GATEWAY}\n\nIt takes no payments. ${GATEWAY}\n\nIt is a nice shop.`;

const readme = call('read_file', { path: 'README.md' });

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
      ['flagged', 'contradicted'],
      ['unquoted', undefined],
    ]);
    expect(result).toMatchObject({ steps: 3, notices: [], usd: expect.closeTo(model.bill.usd, 8) });
    expect(model.requests).toHaveLength(4);
    expect(model.requests[2].model).toMatch(/haiku/);
    expect(JSON.stringify(model.requests[2].messages)).toContain('The shop takes payments through a single gateway.');
  });

  test('is on by default, joins the repair, pays for no statement twice, and a follow-up and a fork see the whole answer', async () => {
    const fixed = `It takes payments. ${GATEWAY}`;
    const reviewed = [];
    const { start, model } = await startAgent(({ kind, depth, userText }) => {
      if (kind !== 'review') return [readme, ANSWER, readme, `<fix n="1">${fixed}</fix>`, 'Nothing more.'][depth];
      reviewed.push([...userText.matchAll(/"statement":"(.*?)"/g)].map(([, statement]) => statement));
      return `1: supported\n2: ${reviewed.length === 1 ? 'unsupported' : 'supported'}`;
    });
    const run = await start();
    const whole = `There is one gateway. ${GATEWAY}\n\n${fixed}\n\nIt is a nice shop.`;
    expect(await run.result()).toMatchObject({
      rawAnswer: whole,
      statements: [{ review: 'supported' }, { check: 'quoted', review: 'supported' }, { check: 'unquoted' }],
      usd: expect.closeTo(model.bill.usd, 8),
    });
    expect(reviewed).toEqual([['There is one gateway.', 'It takes no payments.'], ['It takes payments.']]);
    for (const goOn of [() => run.fork({ at: 4 }), () => run.extend({ text: 'More?' })]) {
      await ((await goOn()) ?? run).result();
      expect(JSON.stringify(model.requests.at(-1).messages)).toContain(JSON.stringify(whole).slice(1, -1));
    }
  });

  test.each([
    ['an array', [readme, ANSWER]],
    ['a function of the index', ({ index }) => [readme, ANSWER][index]],
  ])('is answered by the scripted model for %s that knows nothing of it', async (_name, script) => {
    const { ask, model } = await startAgent(script);
    expect(await ask()).toMatchObject({
      statements: [{ review: 'supported' }, { review: 'supported' }, {}],
      usd: expect.closeTo(model.bill.usd, 8),
    });
    expect([model.requests.length, model.bill.requests, model.reviews.length]).toEqual([2, 2, 1]);
  });

  test("hears an array's verdict that stands after the output", async () => {
    const { ask } = await startAgent([readme, ANSWER, '{}', '1: partly\n2: partly']);
    expect(await ask({ review: true, schema: { type: 'object' } })).toMatchObject({
      output: {},
      statements: [{ review: 'partly' }, { review: 'partly' }, {}],
    });
  });

  test.each([[{ maxUsd: 0.4 }], [{ maxTokens: 70_000 }]])('has its room when the budget ends: %j', async (budget) => {
    const { ask, model } = await startAgent(
      (turn) => ({ ...(turn.kind === 'step' ? readme : { text: ANSWER }), outputTokens: 'max' }),
      { server: { bytesPerToken: 1 } },
    );
    const { status, statements } = await ask(budget);
    expect([status, statements[0].review]).toEqual(['exhausted', 'supported']);
    expect(model.bill.usd).toBeLessThanOrEqual(budget.maxUsd ?? 2);
    expect(model.bill.tokens).toBeLessThanOrEqual(budget.maxTokens ?? Infinity);
  });

  test('goes in batches, and can be turned off', async () => {
    const all = ({ userText }) => [...userText.matchAll(/"n":(\d+)/g)].map(([, n]) => `${n}: partly`).join('\n');
    const { ask, model } = await answering(all, `- A gateway. ${GATEWAY}\n`.repeat(60));
    const { statements } = await ask({ preset: 'deep' });
    expect(statements.map(({ review }) => review)).toEqual(Array(60).fill('partly'));
    await ask({ preset: 'deep', review: false });
    expect(model.requests).toHaveLength(2 + 3 + 2);
  });

  test.each([
    [{ status: 400, message: 'No.' }, /left out 2 of 2 quoted statements.*400/],
    ['2: partly', /left out 1 of 2/],
  ])('that fails leaves the report standing, and says so', async (reply, notice) => {
    const run = await (await answering(() => reply)).start({ review: true });
    const result = await run.result();
    const report = await run.report();
    expect(result).toMatchObject({ status: 'done', notices: [expect.stringMatching(notice)] });
    for (const format of ['md', 'html'])
      expect(renderReport(report, format)).toMatch(/Not (fully )?reviewed\..*Done\./s);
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
