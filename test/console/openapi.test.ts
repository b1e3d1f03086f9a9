// `get`, `post` and `eventsIn` refuse a reply that has a field which OpenAPI lacks. This run fills the rarer fields.
import { expect, test } from '@jest/globals';
import { API } from '../support/openapi.js';
import { picture } from '../support/picture.js';
import { call, FILES } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { repositoryWith } from '../tools/git/support.js';
import { eventsIn, pathOf, useServers } from './support.js';

const serve = useServers();

const repository = repositoryWith({
  'README.md': FILES['README.md'],
  'sales.csv': 'shop,sales\nOslo,120\nBergen,45\n',
  'scan.png': picture('The harbour was closed in winter'),
});
repository.commit('Add refunds to the shop', {});

const CALLS = [
  ['read_file', { path: 'README.md' }],
  ['read_file', { path: 'scan.png' }],
  ['git_log', {}],
  ['sql', { tables: [{ name: 'shops', path: 'sales.csv' }], query: 'SELECT sum(sales) AS total FROM shops' }],
  ['read_file', { path: 'missing.md' }],
  ['delegate', { question: 'Anything else?' }],
];
const ANSWER = `It has <cite src="S1">a single gateway</cite>.
It shuts. <ref src="S2">The harbour was closed in winter</ref>
It refunds. <ref src="S3">Add refunds to the shop</ref>
Sales were 165. <ref src="S4">165</ref>
It is free. <ref src="S1">The shop takes no payments through any gateway</ref>`;

function script({ kind, opening, depth }) {
  if (kind === 'review') return '1: supported';
  if (kind === 'format') return '{"gateways":1}';
  if (opening.includes('Anything else?')) return 'No.';
  if (depth === 0) return { calls: CALLS.map(([tool, args]) => ({ tool, args })) };
  return depth === 1 ? call('web_search', { query: 'gateway' }) : ANSWER;
}

test('the replies about a run that uses nearly everything hold only what OpenAPI describes', async () => {
  const { get, post, open, dogged } = await serve(script, {}, { worker: { root: repository.folder } });
  expect((await get('/api/openapi.json')).body).toEqual(API);
  const input = { question: 'How?', review: true, schema: { type: 'object' }, tags: { team: 'pay' } };
  const path = pathOf((await post('/api/runs', input)).body);
  await until(async () => (await get(path)).body.approvals.length > 0);
  expect((await get(`${path}/report`)).body.approvals).toMatchObject([{ why: expect.any(String) }]);
  for (const order of ['pause', 'resume']) expect((await post(`${path}/${order}`)).status).toBe(200);
  await post(`${path}/steer`, { text: 'Be brief.' });
  expect((await post(`${path}/deny`)).body.call).toMatchObject({ always: expect.any(String) });
  const events = eventsIn(await (await open(`${path}/events`)).text());
  expect(events.map(({ event }) => event.type)).toEqual(expect.arrayContaining(['step', 'observation', 'told', 'end']));

  const { body: report } = await get(`${path}/report`);
  expect(report).toMatchObject({
    citations: [
      { files: [{ path: 'README.md' }], markers: [{ quoteFrom: expect.any(Number) }] },
      { ocr: true },
      { commit: expect.any(String) },
      { inputs: [] },
      { verified: false, sourceName: 'README.md' },
    ],
    output: { gateways: 1 },
    coverage: { lists: { whole: expect.arrayContaining(['README.md']) } },
    withheld: [{ reason: 'denied' }],
    sources: expect.arrayContaining([expect.objectContaining({ source: 'README.md' })]),
    unread: [{ source: 'missing.md' }],
    spending: { subAgents: report.subAgents[0].run.usd },
    subAgents: [{ run: { status: 'done' } }],
    told: expect.arrayContaining([expect.objectContaining({ by: 'user' })]),
  });
  expect(report.statements[0].review).toBe('supported');
  for (const number of [1, 2, 3, 4, 5]) expect((await get(`${path}/citations/${number}`)).status).toBe(200);

  const { body: fork } = await post(`${path}/fork`, { at: 1 });
  await until(async () => (await get(pathOf(fork))).body.status === 'waiting');
  expect((await post(`${pathOf(fork)}/wrap-up`)).status).toBe(200);
  await dogged.get(fork.id).result();
  expect((await get(`${pathOf(fork)}/report`)).body.forkedFrom).toEqual({ id: report.id, step: 1 });
});
