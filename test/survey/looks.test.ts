import { expect, test } from '@jest/globals';
import { drawPdf, linesAt, textAt } from '../support/pdf.js';
import { scan } from '../support/picture.js';
import { answer, LAW, read } from './support.js';

const RUSSIAN = 'Договор регулируется правом штата Невада.';
const SCAN = { 'a.png': scan([RUSSIAN, 'Стороны обязуются вести переговоры.']) };
const TYPED = linesAt(72, 150, [LAW, 'The parties shall meet and talk in good faith before they go to any court.']);
const SCRIBBLE = '100 300 m 200 480 l 400 340 l S\n';
const lookThen = (reply) => (turn) => (turn.userText.startsWith('LOOK:') ? RUSSIAN : reply);

test('a scan that OCR cannot read is looked at, inside its estimate, and its cell is seen', async () => {
  const { cell, row, model, cost, spend } = await read(SCAN, lookThen(answer('Невада', RUSSIAN)));
  expect([row.status, cell]).toMatchObject(['read', { check: 'seen', citations: [{ page: 1, seen: ['survey'] }] }]);
  expect(spend.usd).toBeCloseTo(model.bill.usd, 8);
  expect(spend.usd).toBeLessThan(cost.likely.usd);
});

test('only the page without text is looked at, and a quote from another is quoted', async () => {
  const reply = JSON.stringify({ A: { value: 'Nevada', quotes: [LAW] }, B: { value: 'Невада', quotes: [RUSSIAN] } });
  const { cells, model } = await read({ 'a.pdf': drawPdf([TYPED, SCRIBBLE]) }, lookThen(reply), {
    columns: ['A: Law?', 'B: Право?'],
  });
  expect(cells).toMatchObject([{ check: 'quoted' }, { check: 'seen', citations: [{ page: 2 }] }]);
  expect(model.requests.filter((request) => JSON.stringify(request).includes('LOOK:'))).toHaveLength(1);
});

test.each([
  ['no funds', () => RUSSIAN, { funds: () => ({ usd: 0.01, tokens: Infinity }) }, /no room/],
  ['no vision', () => 'NO PICTURE', {}, /cannot see pictures/],
])('with %s, a scan is unreadable and says why', async (_, script, options, why) => {
  const { row, spend } = await read(SCAN, script, options);
  expect(row).toMatchObject({ status: 'unreadable', reason: expect.stringMatching(why), unfinished: true });
  expect(spend.usd).toBeLessThan(0.01);
});

test('what is not found names the figures that nobody looked at', async () => {
  const pdf = drawPdf([[...TYPED, SCRIBBLE, textAt(72, 530, 'Figure 1: Rent')]]);
  const { cell } = await read({ 'a.pdf': pdf }, [answer(null)]);
  expect(cell).toMatchObject({ check: 'not_found', problem: 'figures that were not looked at: page 1' });
});
