import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import OpenAI from 'openai';
import { describeModel } from '../../src/models/catalog.js';
import { openGateway } from '../../src/models/providers/index.js';
import { MAX_ROW_BYTES } from '../../src/survey/cells.js';
import { readItem } from '../../src/survey/index.js';
import { RULES } from '../../src/survey/requests.js';
import { splitText } from '../../src/survey/windows.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { Root } from '../../src/tools/files/root.js';
import { RULES_BYTES } from '../../src/workflows/rules/survey/cost.js';
import { jsonBytes } from '../../src/workflows/rules/text.js';
import { makePdf } from '../support/pdf.js';
import { folderWith } from '../tools/support.js';
import { answer, filler, gatewayTo, LAW, listed, questionsOf, read, signal } from './support.js';

const OTHER_LAW = 'The laws of the State of Delaware govern this Schedule.';
const LONG = filler(4000);
const honest = ({ userText }) =>
  userText.includes(LAW)
    ? answer('Nevada', LAW)
    : userText.includes(OTHER_LAW)
      ? answer('Delaware', OTHER_LAW)
      : answer(null);

describe('a cell', () => {
  test('has its quote, context, place, hash and review, and is billed as it is booked', async () => {
    const { row, cell, spend, model } = await read(`Terms\n\nIt is signed. ${LAW} That is all.\n`, [
      answer('Nevada', 'the laws of the State of Nevada'),
    ]);
    expect(row.status).toBe('read');
    expect(cell).toMatchObject({ value: 'Nevada', check: 'quoted', review: 'supported' });
    expect(cell.citations).toMatchObject([
      {
        quote: 'the laws of the State of Nevada',
        context: LAW,
        location: 'a.txt:3',
        verified: true,
        files: [{ path: 'a.txt', hash: expect.stringMatching(/^\w{8}$/) }],
      },
    ]);
    expect(spend.usd).toBeCloseTo(model.bill.usd, 8);
    const [{ system, messages }] = model.requests;
    expect(system).toMatchObject([{ text: expect.stringContaining('Which law governs?'), cache_control: {} }]);
    expect(messages).toEqual([{ role: 'user', content: expect.stringMatching(/^SURVEY: .*That is all/s) }]);
    expect(RULES.length + 100).toBeLessThan(RULES_BYTES);
  });

  test("of a table's row is placed by the row and its heading", async () => {
    const files = { 't.csv': `id,terms\n\n7,"Signed.\n${LAW}"\n` };
    const { cell } = await read(files, honest, { source: { rows: 't.csv' } });
    expect(cell.citations).toMatchObject([{ location: 't.csv:3', row: 3, heading: 'terms', verified: true }]);
  });

  test.each([
    ['openai', 'gpt-6.2-sol'],
    ['openai-compatible', 'gpt-6.2-sol'],
  ] as const)('is filled through %s', async (provider, id) => {
    const gateway = ({ url, apiKey }) =>
      openGateway({ openai: new OpenAI({ baseURL: `${url}/v1`, apiKey }) }, { maxCalls: 1, stallMs: 60_000 });
    const { cell, model } = await read(LAW, honest, {
      gateway,
      model: describeModel(id, {}, provider),
      review: undefined,
    });
    expect([cell.check, model.rejections]).toEqual(['quoted', []]);
  });

  test.each([
    ['text', 'Nevada', LAW, 'quoted', 'Nevada'],
    ['text', 'Nevada', 'Nevada', 'quoted', 'Nevada'],
    ['text', 'the law of Ohio', 'the', 'flagged', 'the law of Ohio'],
    ['text', '45 days', 'Notice is thirty (30) days', 'flagged', '45 days'],
    ['text', '30 days', 'Notice is thirty (30) days', 'quoted', '30 days'],
    ['number', 30, 'Notice is thirty (30) days', 'quoted', 30],
    ['number', '$1.5 million', 'The cap is $1,500,000', 'quoted', 1_500_000],
    ['number', 100, 'There are 104 seats', 'flagged', 100],
    ['number', 5, 'The royalty is 5% of sales', 'quoted', 5],
    ['number', '1.500', 'The cap is $1,500,000', 'flagged', '1.500'],
    ['number', '5 to 7', 'The royalty is 5% of sales', 'flagged', '5 to 7'],
    ['date', 'June 21, 1999', 'made this 21st day of June, 1999', 'quoted', '1999-06-21'],
    ['date', '1999-06', 'made this 21st day of June, 1999', 'quoted', '1999-06'],
    ['date', '1999-06-22', 'made this 21st day of June, 1999', 'flagged', '1999-06-22'],
    ['date', '1999-02-30', 'made this 21st day of June, 1999', 'flagged', '1999-02-30'],
    ['date', '2024-03-04', 'It ends on 03/04/2024', 'flagged', '2024-03-04'],
    ['date', '03/04/2024', 'It ends on 03/04/2024', 'flagged', '03/04/2024'],
    ['boolean', 'Yes', LAW, 'quoted', true],
    ['boolean', 'perhaps', LAW, 'flagged', 'perhaps'],
    ['choice: Nevada|Ohio', 'nevada', LAW, 'quoted', 'Nevada'],
    ['choice: Nevada|Ohio', 'Utah', LAW, 'flagged', 'Utah'],
    ['list', ['Nevada', 'nevada ', 'State'], LAW, 'quoted', ['Nevada', 'State']],
  ])('of type %s, given %j and "%s", is %s', async (type, given, quote, check, value) => {
    const text = `${LAW}\n\nIt is made this 21st day of June, 1999. Notice is thirty (30) days. The cap is $1,500,000. There are 104 seats. The royalty is 5% of sales. It ends on 03/04/2024.`;
    const { cell } = await read(text, () => answer(given, quote), { columns: [`Law (${type}): What?`] });
    expect(cell).toMatchObject({ check, value });
  });

  test.each([
    ['2024-04-03', 'quoted'],
    ['2024-03-04', 'flagged'],
  ])("takes the order of 03/04/2024 from the item's other dates: %s is %s", async (date, check) => {
    const text = 'It ends on 03/04/2024.\n\nIt was signed on 25/12/2023.';
    const { cell } = await read(text, () => answer(date, 'It ends on 03/04/2024'), { columns: ['Law (date)'] });
    expect(cell.check).toBe(check);
  });

  test.each([
    [answer(null), 'not_found'],
    [answer(false), 'not_found'],
    [answer('Not stated'), 'not_found'],
    [answer('Ohio'), 'flagged'],
    [answer(null, LAW), 'unknown'],
    ['{"Other": {"value": null, "quotes": []}}', 'unknown'],
    [`Here it is:\n\`\`\`json\n${answer('Nevada', LAW).replace('Law', 'law')}\n\`\`\``, 'quoted'],
  ])('from the reply %s is %s', async (reply, check) => {
    expect((await read(LAW, () => reply)).cell.check).toBe(check);
  });

  test('may quote a short name beside a full quote', async () => {
    const { cell } = await read(`${LAW} It binds Acme (“Buyer”).`, () => answer('Yes', LAW, '"Buyer")'));
    const { context, highlight } = cell.citations[1];
    expect([cell.check, context.slice(highlight.from, highlight.to)]).toEqual(['quoted', 'Buyer']);
  });

  test.each(['contradicted', 'unsupported'])('that the review finds %s is flagged', async (verdict) => {
    const { cell } = await read(LAW, [answer('Ohio', LAW), `1: ${verdict}`]);
    expect(cell).toMatchObject({ check: 'flagged', review: verdict });
  });

  test('fits a payload whatever the model says', async () => {
    const lines = Array.from({ length: 100 }, (_, at) => `Clause ${at} says`);
    const text = lines
      .map((line) => `${line} ${'so and '.repeat(200)}so.`)
      .join('\n\n')
      .slice(0, 115_000);
    const reply = JSON.stringify(
      Object.fromEntries(['A', 'B', 'C'].map((name) => [name, { value: 'so', quotes: lines.slice(0, 70) }])),
    );
    const { row, cell } = await read(text, () => reply, { columns: ['A', 'B', 'C'], review: undefined });
    expect(jsonBytes(row.cells)).toBeLessThanOrEqual(MAX_ROW_BYTES);
    expect(cell).toMatchObject({ check: 'flagged', problem: expect.stringContaining('70 quotes') });
  });
});

describe('a repair', () => {
  const misquote = answer('Nevada', LAW.replace('governed', 'ruled'));

  test('is made once', async () => {
    const { cell, model } = await read(LAW, () => misquote);
    expect(model.requests).toHaveLength(2);
    expect(cell).toMatchObject({ check: 'flagged', citations: [{ verified: false, location: null, nearest: LAW }] });
  });

  test('of a long item shows only the passages, which cannot prove that nothing is there', async () => {
    const text = `${filler(500)}\n\n${LAW}`;
    const { cell, model } = await read(text, [misquote, answer('Nevada', LAW)]);
    expect(cell.check).toBe('quoted');
    expect(jsonBytes(model.requests[1].messages)).toBeLessThan(1000);
    expect((await read(text, [misquote, answer(null)])).cell.check).toBe('flagged');
  });

  test.each(['I think Nevada.', { text: '{"Law": {"val', stopReason: 'max_tokens' }])(
    'follows the reply %j',
    async (bad) => {
      expect((await read(LAW, [bad, answer('Nevada', LAW)])).cell.check).toBe('quoted');
      expect((await read(LAW, [bad, bad])).row).toMatchObject({
        status: 'unreadable',
        unfinished: true,
        cells: [{ check: 'unknown' }],
      });
    },
  );
});

describe('a long item', () => {
  test('has each stretch of an eighth of a window whole in some window', () => {
    const unit = fc.constantFrom('word ', 'é', '語', '😀', '\n', 'x');
    const text = fc.array(fc.tuple(unit, fc.integer({ min: 1, max: 400 })), { minLength: 5, maxLength: 40 });
    const property = fc.property(text, (runs) => {
      const whole = runs.map(([piece, times], at) => `<${at}>${piece.repeat(times)}`).join('');
      const split = splitText({ text: whole, from: 0 }, 1000);
      const windows = split.map(({ text }) => text);
      const chars = [...whole];
      expect(split.filter(({ text, from }) => Buffer.byteLength(text) > 1000 || !whole.startsWith(text, from))).toEqual(
        [],
      );
      const stretches = chars.map((_, at) => chars.slice(at, at + 20).join(''));
      expect(stretches.filter((stretch) => !windows.some((window) => window.includes(stretch)))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test('is read to its end for little more than its tokens', async () => {
    const { cell, model, cost } = await read(`${LONG}\n\n${LAW}`, honest);
    expect(cell).toMatchObject({ check: 'quoted', citations: [{ location: 'a.txt:4002' }] });
    expect(model.requests).toHaveLength(3);
    expect(model.bill.tokens).toBeLessThan(cost.tokens * 1.1);
    expect(model.bill.usd / cost.likely.usd).toBeCloseTo(1, 0);
  });

  test('shows both values where its parts disagree', async () => {
    const { cell } = await read(`${LAW}\n\n${LONG}\n\n${OTHER_LAW}`, honest);
    expect(cell).toMatchObject({ value: 'Nevada', others: ['Delaware'], check: 'flagged' });
    expect(cell.citations.map(({ quote }) => quote)).toEqual([LAW, OTHER_LAW]);
  });

  test('has the entries of all its parts in a list', async () => {
    const { cell } = await read(`${LAW}\n\n${LONG}\n\n${OTHER_LAW}`, honest, { columns: ['Law (list)'] });
    expect(cell).toMatchObject({ value: ['Nevada', 'Delaware'], check: 'quoted' });
  });

  test.each([
    ['t.csv', 'Site,Staff,Rent', (cells) => cells.join(',')],
    ['t.md', '| Site | Staff | Rent |\n| --- | --- | --- |', (cells) => `| ${cells.join(' | ')} |`],
  ])('that is the table %s has its header shown with each part', async (name, header, toLine) => {
    const rows = Array.from({ length: 5000 }, (_, at) => toLine([`The warehouse number ${at}`, 7, 1000 + at]));
    const script = ({ userText }) => (userText.includes(rows[4999]) ? answer(5999, rows[4999]) : answer(null));
    const { cell, model } = await read({ [name]: [header, ...rows].join('\n') }, script, { columns: ['Law (number)'] });
    expect(model.requests.at(-1).messages[0].content).toMatch(/^SURVEY: .*part 2 of 2.*Site.*Rent/);
    expect(cell).toMatchObject({
      check: 'quoted',
      citations: [{ location: `${name}:${5000 + header.split('\n').length}` }],
    });
  });

  test('is split again if the model has less room than was thought', async () => {
    const { row, cell } = await read(`${filler(600)}\n\n${LAW}`, honest, { server: { contextWindow: 8000 } });
    expect([row.status, cell.check]).toEqual(['read', 'quoted']);
  });

  test('of which a part is refused has nothing that is not_found', async () => {
    const { row, cell } = await read(LONG, [answer(null), { stopReason: 'refusal' }, answer(null)]);
    expect([row.status, cell.check]).toEqual(['partial', 'unknown']);
    expect(row.reason).toMatch(/part 2 of 3 could not be read: the model refused/);
  });

  test('never costs more than its funds, at the dearest', async () => {
    const dear = () => ({ text: answer('Ohio'), outputTokens: 'max' as const });
    for (const size of ['worst', 'least']) {
      const { model, cost, row } = await read(LONG, dear, {
        server: { bytesPerToken: 1 },
        funds: (cost) => cost[size],
      });
      expect(model.bill.usd).toBeLessThanOrEqual(cost[size].usd);
      expect([row.status, model.requests.length]).toEqual(['read', size === 'worst' ? 6 : 3]);
    }
  });

  test('is not paid for twice after a rate limit, and not read once it has changed', async () => {
    const root = new Root(folderWith({ 'a.txt': LONG }), false);
    const model = await startScriptedModel((turn) => (turn.index === 1 ? { status: 429 } : honest(turn)));
    const job = { item: (await listed(root)).items[0], questions: questionsOf(), funds: { usd: 10, tokens: 1e7 } };
    const bounds = [];
    const means = {
      root,
      gateway: gatewayTo(model),
      signal,
      onProgress: ({ spend }) => void bounds.push(spend.usd - model.bill.usd),
    };
    try {
      const { kind, replies } = await readItem(job, means);
      expect([kind, Math.min(...bounds) > -1e-9]).toEqual(['transient', true]);
      expect(await readItem({ ...job, replies }, means)).toMatchObject({ row: { cells: [{ check: 'not_found' }] } });
      writeFileSync(join(root.absolute, 'a.txt'), LAW);
      expect(await readItem(job, means)).toMatchObject({ row: { status: 'unreadable', unfinished: true } });
      expect(model.bill.requests).toBe(3);
    } finally {
      await model.close();
    }
  });
});

test('a text that is not UTF-8 is partial', async () => {
  const { row, cell } = await read({ 'a.txt': Buffer.from('Geltendes Recht: Österreich', 'latin1') }, honest);
  expect([row.status, cell.check]).toEqual(['partial', 'unknown']);
});

test("a PDF's cell has its page", async () => {
  const { cell } = await read({ 'a.pdf': makePdf([['A contract between two firms.'], [LAW]]) }, honest);
  expect(cell.citations).toMatchObject([{ page: 2, verified: true }]);
});
