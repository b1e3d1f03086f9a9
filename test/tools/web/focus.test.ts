import { expect, test } from '@jest/globals';
import { PASSAGE_BREAK } from '../../../src/schema/tool-output.js';
import { FOCUS_USE } from '../../../src/tools/web/focus.js';
import { serve, startHelper, visit } from './support.js';

const filler = 'Nothing of note is said here.\n'.repeat(300);
const price = 'The plan costs 150 euros a year.';
const refund = 'Ask [the desk](https://shop.test/desk) for a\n`refund` within 30 days.';
const body = `${filler}${price}\n${filler}${refund}\n${filler}`;
const between = (...texts) => ['', ...texts, ''].join(PASSAGE_BREAK).trim();
const passages = (...texts) => texts.map((text) => `<passage>${text}</passage>`).join('\n');

async function focusOn(page, script) {
  const { get } = await visit({ '/': serve('text/plain', page) });
  const { model, askHelper } = await startHelper(script);
  return { model, read: (args = {}, context = {}) => get('/', { focus: 'cost', ...args }, { askHelper, ...context }) };
}

test("returns the page's own words, in its order, and nothing that the helper made up", async () => {
  const reply = passages(
    'Ask the desk for a refund within 30 days.',
    'The plan costs 90 euros a year.',
    price,
    price,
    'note',
  );
  const { read } = await focusOn(body, [`Here you are: ${reply}`]);
  const { text, note, span, origin } = await read();
  expect(text).toBe(between(price, refund));
  expect(note).toContain(`offsets ${body.indexOf(price)}, ${body.indexOf(refund)}.`);
  expect([span, origin.kind]).toEqual([undefined, 'page']);
});

test('a reply that stops inside a number does not change the number', async () => {
  const { read } = await focusOn(body, ['<passage>The plan costs 15']);
  expect((await read()).text).toBe(between('The plan costs 150'));
});

test('in a small room, the most useful passage comes first', async () => {
  const { read } = await focusOn(body, [passages(refund, filler), passages(filler)]);
  expect((await read({}, { maxChars: 200 })).text).toBe(between(refund));
  expect((await read({}, { maxChars: 200 })).text).toMatch(/^Nothing of note/);
});

test('a very long page is searched in parts that stay within the reservation', async () => {
  const page = `${'日本語の文章です。\n'.repeat(4000)}${price}\n${filler}`;
  const { model, read } = await focusOn(page, () => passages(price));
  const offset = Number(/use focus with offset=(\d+)/.exec((await read()).note)[1]);
  const { text, note } = await read({ offset });
  expect(text).toBe(between(price));
  expect(note).toContain(`offsets ${page.indexOf(price)}.`);
  expect(Buffer.byteLength(model.requests[0].messages[0].content) + 1000).toBeLessThanOrEqual(FOCUS_USE.inputTokens);
});

test.each([
  ['NONE', 'found no passage'],
  [{ status: 400, message: 'No credit' }, 'No credit'],
])('falls back to paging when the helper answers %j', async (reply, cause) => {
  const { read } = await focusOn(body, [reply]);
  const { text, note, span } = await read();
  expect(text).toBe(body.slice(0, span.to) + PASSAGE_BREAK.trimEnd());
  expect(note).toContain(cause);
  expect(note).toContain(`Go on with offset=${span.to}.`);
});

test('a page that fits costs nothing', async () => {
  const { model, read } = await focusOn(price, []);
  expect((await read()).text).toBe(price);
  expect(model.requests).toEqual([]);
});
