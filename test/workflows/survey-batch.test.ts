import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { terminate } from '../support/operator.js';
import { LAW, leaseIn, leases, readLease } from '../support/survey.js';
import { collect, gate, until } from '../support/waiting.js';

const startShared = useAgents({ shareWorker: true });
const statuses = ({ survey }) => survey.rows.map(({ status }) => status);
const sizes = (model) => model.batches.map(({ size }) => size);

async function startSurvey(script, { count = 3, onBatch = undefined, server = {}, ...options } = {}) {
  const singles = [];
  const agent = await startShared(
    (turn) => {
      if (!turn.batch) singles.push(turn);
      return script(turn);
    },
    { server: { onBatch, ...server } },
  );
  const folder = randomUUID();
  mkdirSync(join(agent.root, folder));
  for (const [name, text] of Object.entries(leases(count))) writeFileSync(join(agent.root, folder, name), text);
  const input = { columns: [LAW], files: `${folder}/*`, review: false, batch: true, ...options };
  return { ...agent, singles, input, run: await agent.dogged.survey(input) };
}

const untilAwaited = async (run) => {
  for await (const event of run) if (event.type === 'notice' && /Waiting for batch/.test(event.text)) return;
  throw new Error('It never waited for a batch.');
};

test('a batch gives the same grid for half the price', async () => {
  const { run, model, dogged, input, singles } = await startSurvey(readLease);
  await run.result();
  const report = await run.report();
  expect([sizes(model), singles]).toEqual([[3], []]);
  expect(report).toMatchObject({ status: 'done', usd: expect.closeTo(model.bill.usd, 8), estimatedUsd: 0 });

  const plain = await dogged.survey({ ...input, batch: false });
  expect((await plain.result()).usd).toBeCloseTo(2 * report.usd, 8);
  expect((await plain.report()).survey.rows).toEqual(report.survey.rows);
});

test('repairs, and what expired or failed, go in later batches, and one bad item stops no other', async () => {
  const misquote = JSON.stringify({ Law: { value: 'Nevada', quotes: ['Nevada law governs this lease.'] } });
  const first = [misquote, { expires: true }, { status: 529 }];
  const script = (turn) => {
    const n = leaseIn(turn);
    if (n > 2) return n === 3 ? { expires: true } : { status: 400, message: 'No.' };
    return turn.index < 3 ? first[n] : readLease(turn);
  };
  const { run, model, singles } = await startSurvey(script, { count: 5, review: undefined });
  expect((await run.result()).usd).toBeCloseTo(model.bill.usd, 8);
  const { rows } = (await run.report()).survey;
  expect([sizes(model), singles]).toEqual([[5, 4, 1, 1], []]);
  expect(rows.map(({ cells, reason }) => cells.Law.review ?? reason)).toEqual([
    ...Array(3).fill('supported'),
    'its batch expired',
    expect.stringContaining('No'),
  ]);
});

test("a creation whose answer is lost is found among other people's batches, and not made again", async () => {
  let url, apiKey;
  const known = gate();
  const params = { model: 'claude-haiku-5-5', max_tokens: 10, messages: [{ role: 'user' as const, content: 'Hi' }] };
  async function onBatch(index) {
    if (index === 0) return { status: 429 };
    if (index > 1) return undefined;
    await known.opened;
    const requests = ['a', 'b', 'c'].map((custom_id) => ({ custom_id, params }));
    await new Anthropic({ baseURL: url, apiKey }).messages.batches.create({ requests });
    return 'drop';
  }
  const { run, model } = await startSurvey((turn) => (turn.kind === 'survey' ? readLease(turn) : 'Hello'), { onBatch });
  ({ url, apiKey } = model);
  known.open();
  expect(await run.result()).toMatchObject({ status: 'done', estimatedUsd: 0 });
  expect([sizes(model), statuses(await run.report())]).toEqual([[3, 3], Array(3).fill('read')]);
});

test('the cap holds at the dearest, and the rest is not reached', async () => {
  const script = (turn) => ({ text: readLease(turn), outputTokens: 'max' });
  const { run, model } = await startSurvey(script, { count: 8, maxUsd: 0.04, server: { bytesPerToken: 1 } });
  expect(await run.result()).toMatchObject({ status: 'exhausted', usd: expect.closeTo(model.bill.usd, 8) });
  expect(model.bill.usd).toBeLessThanOrEqual(0.04);
  expect(statuses(await run.report())).toEqual([...Array(4).fill('read'), ...Array(4).fill('not_reached')]);
  expect((model.bill.usd / 4) * 5).toBeGreaterThan(0.04);
});

test('cancel cancels the batch, and extend does not pay again for what it had done', async () => {
  const held = gate();
  const { run, model } = await startSurvey((turn) => held.opened.then(() => readLease(turn)));
  await untilAwaited(run);
  const cancelling = run.cancel();
  await until(() => model.batches[0].status === 'canceling');
  held.open();
  await cancelling;
  expect(await run.result()).toMatchObject({ status: 'cancelled', usd: expect.closeTo(model.bill.usd, 8) });
  await run.extend({});
  expect(await run.result()).toMatchObject({ status: 'done', usd: expect.closeTo(model.bill.usd, 8) });
  expect([sizes(model), model.bill.requests]).toEqual([[3, 2], 3]);
});

test('a terminated survey owes the most that its batch can cost, until extend collects it', async () => {
  const held = gate();
  const { run, model, client } = await startSurvey((turn) => held.opened.then(() => readLease(turn)));
  await untilAwaited(run);
  await terminate(client, run.id);
  held.open();
  await until(() => model.batches[0].status === 'ended');
  expect((await run.result()).usd).toBeGreaterThan(model.bill.usd);
  await run.extend({});
  expect(await run.result()).toMatchObject({ status: 'done', usd: expect.closeTo(model.bill.usd, 8), estimatedUsd: 0 });
  expect(sizes(model)).toEqual([3]);
});

test('a bad key parks it, and a provider without batches is refused', async () => {
  const { run, model, dogged, input } = await startSurvey(readLease, {
    onBatch: (index) => (index ? undefined : { status: 401 }),
  });
  await until(async () => (await run.status()).status === 'waiting' || model.batches.length > 0);
  await run.resume();
  expect((await run.result()).status).toBe('done');
  expect(JSON.stringify(await collect(run))).toContain('The API key was rejected');
  const refused = await dogged.survey({ ...input, provider: 'openai' });
  expect(await refused.result()).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('openai has no Message Batches'),
  });
});
