import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { unzipSync } from 'fflate';
import { renderDocx, renderReport } from '../../src/client.js';
import { useAgents } from '../support/agent.js';
import { drawPdf, linesAt, textAt } from '../support/pdf.js';
import { scan } from '../support/picture.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { serve, startSite } from '../tools/web/support.js';

const startAgent = useAgents({ shareWorker: true });
const plot = (peak, caption) => [
  ...linesAt(72, 150, Array(3).fill('The survey ran in each of the nine regions over the whole of last year.')),
  `100 300 m 200 ${peak} l 400 340 l S\n`,
  textAt(72, 530, caption),
];
const PDF = drawPdf([plot(480, 'Figure 1: Sales'), plot(420, 'Figure 2: Costs')]);
const READING = 'Sales peak at about 40 million.';
const look = (args) => call('view_page', { question: 'Where is the peak?', ...args });
const cited = (source) => `Sales peak at about 40 million.<ref src="${source}">about 40 million</ref>`;

/** `plans` has each agent's replies, by its question's first word. */
async function startWith(plans, options) {
  const looks = [];
  const agent = await startAgent((turn) => {
    if (!turn.userText.startsWith('LOOK:'))
      return plans[/\w+/.exec(turn.opening)[0]][turn.depth] ?? turn.results[0].text;
    looks.push(turn);
    return READING;
  }, options);
  mkdirSync(join(agent.root, 'papers'), { recursive: true });
  writeFileSync(join(agent.root, 'papers/a.pdf'), PDF);
  return { ...agent, looks };
}
const path = 'papers/a.pdf';

test.each([
  ['anthropic', 'claude-sonnet-5-6'],
  ['openai', 'gpt-6.2-sol'],
  ['openai-compatible', 'gpt-6.2-sol'],
])("on %s the run's own model is shown the page, and the ledger has the bill", async (provider, id) => {
  const { ask, model, looks } = await startWith({ How: [look({ path }), cited('S1')] });
  const result = await ask({ provider, model: id });
  expect(looks).toMatchObject([{ request: { model: id }, pictures: [{ type: 'image/png', height: 1568 }] }]);
  expect(result.statements).toMatchObject([{ check: 'seen', review: 'supported' }]);
  expect(result.usd).toBeCloseTo(model.bill.usd, 8);
});

test("a sub-agent's look is seen in the report and in a fork, which show the picture that history holds once", async () => {
  const { start, client, model } = await startWith({
    How: [call('read_file', { path }), call('delegate', { question: 'Look at it' }), cited('S2')],
    Look: [look({ path }), cited('S1')],
  });
  const run = await start();
  await run.result();
  const report = await run.report();
  const [{ pictures }] = report.citations;
  expect(report.statements).toMatchObject([{ check: 'seen' }]);
  expect(report.unread).toMatchObject([{ source: path, figures: ['page 2'] }]);
  expect(report.coverage.lists.partial).toEqual([path]);

  const [{ data }] = pictures;
  expect(JSON.stringify(pictures[0]).length).toBeLessThan(80_000);
  const { events } = await client.workflow.getHandle(`${run.id}~2.1`).fetchHistory();
  const holders = events.filter((event) => Buffer.from(event.constructor.encode(event).finish()).includes(data));
  expect(holders.map((event) => Boolean(event.activityTaskCompletedEventAttributes))).toEqual([true]);
  expect(model.requests.filter((request) => JSON.stringify(request).includes('base64'))).toHaveLength(1);

  expect(await renderReport(report, 'md')).toMatch(/1 seen.*\[seen\].*Figures that were not looked at/s);
  expect(await renderReport(report, 'html')).toContain(`base64,${data}"`);
  const word = unzipSync(await renderDocx(report));
  const [, target] = /Target="(media[^"]+)"/.exec(Buffer.from(word['word/_rels/footnotes.xml.rels']).toString());
  expect(Buffer.from(word[`word/${target}`]).toString('base64')).toBe(data);

  const fork = await run.fork({ at: 2 });
  await fork.result();
  expect((await fork.report()).citations[0].pictures).toEqual(pictures);
});

test('a file is read whole once each of its figures has been looked at', async () => {
  const { start } = await startWith({
    How: [call('read_file', { path }), look({ path }), look({ path, page: 2 }), 'Done.'],
  });
  const run = await start();
  expect((await run.result()).coverage.lists.whole).toEqual([path]);
  expect((await run.report()).unread).toEqual([]);
});

test("a look is all that a picture file needs, but does not read a PDF's text, even of one page", async () => {
  const files = { 'letter.pdf': drawPdf([plot(480, 'Figure 1: Sales')]), 'plot.png': scan(['Sales']) };
  const looks = Object.keys(files).map((path) => look({ path }));
  const { ask } = await startWith({ How: [...looks, 'Done.'] }, { files });
  expect((await ask()).coverage.lists).toMatchObject({ whole: ['plot.png'], partial: ['letter.pdf'] });
});

test('a look that the budget cannot cover is not sent', async () => {
  const { ask, looks } = await startWith({ How: [look({ path })] });
  const { answer } = await ask({ tools: ['view_page'], maxTokens: 22_000 });
  expect([answer, looks]).toEqual([expect.stringContaining('no room for this paid call'), []]);
});

test('a model without vision gets a clear error, at once, though its server answers 500', async () => {
  const server = { chatServer: 'llama.cpp', models: { local: { input: 1, output: 1, vision: false } } };
  const { ask } = await startWith({ How: [look({ path })] }, { server });
  const { answer } = await ask({ provider: 'openai-compatible', model: 'local', contextWindow: 60_000 });
  expect(answer).toContain('The model cannot see pictures');
});

test('an address is fetched under the rules of web_fetch, and leaves a run public', async () => {
  const site = await startSite({ '/a.pdf': serve('application/pdf', PDF) });
  const at = (query) => look({ url: `${site.url}/a.pdf?${query}` });
  const plans = { How: [at('first'), at('second'), look({ path }), at('private'), cited('S1')], Offline: [at('off')] };
  const { start, ask } = await startWith(plans, { worker: { allowHosts: [site.host] } });
  const run = await start();
  await until(async () => (await run.status()).approvals.length === 1);
  await run.deny();
  expect((await run.result()).citations).toMatchObject([{ location: `${site.url}/a.pdf?first`, page: 1 }]);
  for (const options of [{ tools: ['view_page'] }, { approve: ['web_fetch'] }]) {
    expect((await ask({ question: 'Offline', ...options })).answer).toContain('may not fetch');
  }
  expect(site.requests.map(({ url }) => url.search)).toEqual(['?first', '?second']);
});

test("a worker's OCR languages hold for its tools, and a survey looks at what they cannot read", async () => {
  const [german, russian] = [
    'Die Gebühr für die Prüfung beträgt 40 Euro.',
    'Стоимость проверки составляет сорок рублей.',
  ];
  const files = { 'de.png': scan([german]), 'ru.png': scan([russian, russian]) };
  const { dogged } = await startAgent(
    ({ userText }) => {
      const quote = userText.includes(german) ? german : russian;
      return userText.startsWith('LOOK:') ? russian : JSON.stringify({ Fee: { value: true, quotes: [quote] } });
    },
    { files, worker: { ocrLanguages: ['deu'] } },
  );
  const run = await dogged.survey({
    files: '*.png',
    columns: [{ name: 'Fee', question: 'Is there a fee?', type: 'boolean' }],
  });
  await run.result();
  const report = await run.report();
  expect(report.survey.rows.map(({ cells }) => cells.Fee.check)).toEqual(['quoted', 'seen']);
  expect(await renderReport(report, 'md')).toMatch(/1 quoted, 1 seen.*\[seen\]/s);
  expect(await renderReport(report, 'md')).not.toContain('no longer stored');
});

test('what a run counts in a grid that was seen is seen too', async () => {
  const fee = 'Стоимость проверки составляет 40 рублей.';
  const steps = [
    call('survey', { files: '*.png', columns: [{ name: 'Fee', type: 'number' }] }),
    call('sql', { tables: [{ name: 'grid', path: 'survey:S1' }], query: 'SELECT sum(Fee) FROM grid' }),
    'The fees come to 40.<ref src="S2">40</ref>',
  ];
  const { start } = await startAgent(
    ({ userText, kind, depth }) => {
      if (userText.startsWith('LOOK:')) return fee;
      return kind === 'survey' ? JSON.stringify({ Fee: { value: 40, quotes: [fee] } }) : steps[depth];
    },
    { files: { 'ru.png': scan([fee, fee]) } },
  );
  expect((await (await start()).result()).statements).toMatchObject([{ check: 'seen' }]);
});
