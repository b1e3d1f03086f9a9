import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { described } from '../support/openapi.js';
import { call, FILES } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { eventsIn, pathOf, useServers } from './support.js';

const serve = useServers();

const ANSWER = 'Payments use one gateway.<ref src="S1">a single gateway</ref>';
const readThenAnswer = ({ depth }) => (depth === 0 ? call('read_file', { path: 'README.md' }) : ANSWER);
const refusal = (status, pattern) => ({ status, body: { error: { message: expect.stringMatching(pattern) } } });

test('a run from start to fork, with each reply as OpenAPI describes it', async () => {
  const { get, post, open, dogged, model } = await serve(readThenAnswer);
  const input = {
    question: 'How?',
    id: `a/b?é-${randomUUID()}`,
    approve: ['read_file'],
    tags: { team: 'pay' },
    maxTime: '1h',
  };
  const started = await post('/api/runs', described('StartRequest', input));
  expect(started).toMatchObject({ status: 201, body: { id: input.id } });
  const path = pathOf(started.body);
  const status = async () => (await get(path)).body;
  expect((await get('/api/server')).body.worker).toBe('hosted');

  await until(async () => (await status()).status === 'waiting');
  expect((await post(`${path}/steer`, { text: 'Be brief.' })).body).toEqual({ id: input.id, sent: 'steer' });
  const receipt = (await post(`${path}/approve`, { call: '1.1' })).body;
  expect(receipt.call).toMatchObject({ tool: 'read_file' });
  const events = eventsIn(await (await open(`${path}/events`)).text()).map(({ event }) => event);
  expect(events.at(-1)).toMatchObject({ type: 'end' });
  expect(JSON.stringify(model.requests.at(-1))).toContain('Be brief.');

  expect(await status()).toMatchObject({ status: 'done', tags: input.tags });
  expect((await get(`${path}/report`)).body).toEqual(await dogged.get(input.id).report());
  expect(await (await open(`${path}/report?format=md`)).text()).toContain('Payments use one gateway.');
  const word = await open(`${path}/report?format=docx`);
  expect(word.headers.get('content-disposition')).toMatch(/^attachment; filename="a_b__-[\w-]+\.docx"/);
  expect((await word.text()).slice(0, 2)).toBe('PK');

  const fork = await post(`${path}/fork`, { at: 1 });
  expect((await dogged.get(fork.body.id).result()).status).toBe('done');
  expect((await post(`${path}/extend`, { text: 'And refunds?' })).status).toBe(200);
  expect((await dogged.get(input.id).result()).followUps).toEqual(['And refunds?']);
  expect((await get(`${path}/report?round=1`)).body.followUps).toEqual([]);
});

test('a footnote opens what the run read, though the file has changed', async () => {
  const { get, start, root, dogged } = await serve(readThenAnswer);
  const run = await start();
  await run.result();
  writeFileSync(join(root, 'README.md'), 'Something else.');
  const { body } = await get(`${pathOf(run)}/citations/1`).finally(() =>
    writeFileSync(join(root, 'README.md'), FILES['README.md']),
  );
  expect(body.text.slice(body.highlight.from, body.highlight.to)).toBe('a single gateway');
  const { changed, ...restored } = body.citation;
  expect(changed).toBe(true);
  expect(await dogged.get(run.id).passage(1)).toEqual({ ...body, citation: restored });
  expect(await get(`${pathOf(run)}/citations/2`)).toMatchObject(refusal(404, /no footnote 2: it has 1/));
});

test('bad input gets 400, an unknown id 404 and the wrong state 409, each with its cause', async () => {
  const { get, post, open, start } = await serve(readThenAnswer);
  const run = await start();
  await run.result();
  const path = pathOf(run);
  const postText = async (body) => {
    const response = await open('/api/runs', { method: 'POST', body });
    return { status: response.status, body: await response.json() };
  };

  expect(await postText('{"question":')).toMatchObject(refusal(400, /not JSON/));
  expect(await postText(JSON.stringify({ question: 'x'.repeat(2_000_001) }))).toMatchObject(refusal(413, /2,000,000/));
  expect(await post('/api/runs', {})).toMatchObject(refusal(400, /question/));
  expect(await post('/api/runs', { question: 'Why?', maxUsd: -1 })).toMatchObject(refusal(400, /maxUsd/));
  expect(await post('/api/runs', { question: 'Why?', max_usd: 1 })).toMatchObject(refusal(400, /max_usd/));
  expect(await get('/api/runs?status=asleep')).toMatchObject(refusal(400, /status/));
  expect(await get('/api/runs?cursor=nonsense')).toMatchObject(refusal(400, /cursor/));
  expect(await get(`${path}/report?format=pdf`)).toMatchObject(refusal(400, /format/));
  expect(await post(`${path}/fork`, { at: 99 })).toMatchObject(refusal(409, /step/));
  for (const rest of ['', '/events', '/report', '/citations/1']) {
    expect(await get(`/api/runs/nobody${rest}`)).toMatchObject(refusal(404, /nobody/));
  }
  for (const order of ['pause', 'resume', 'wrap-up', 'cancel', 'approve', 'deny']) {
    expect(await post(`/api/runs/nobody/${order}`)).toMatchObject(refusal(404, /nobody/));
    expect([order, (await post(`${path}/${order}`)).status]).toEqual([order, 409]);
  }
});

test('the list filters, puts waiting runs first, and pages with none lost or repeated', async () => {
  const { get, open, start } = await serve(readThenAnswer);
  const tags = { batch: randomUUID() };
  const waiting = await start({ question: 'Où sont les reçus?', approve: ['read_file'], tags });
  const done = [];
  for (const n of [1, 2, 3, 4]) done.unshift((await (await start({ question: `Part ${n}?`, tags })).result()).id);
  const list = `/api/runs?tag=batch%3D${tags.batch}`;
  const idsIn = async (query) => (await get(`${list}&${query}`)).body.map(({ id }) => id);
  await until(async () => (await idsIn('status=done,waiting')).length === 5);

  expect(await idsIn('')).toEqual([...done, waiting.id]);
  expect(await idsIn('status=open')).toEqual([waiting.id]);
  expect(await idsIn('words=RECUS+ou')).toEqual([waiting.id]);
  const pages = [];
  for (let next = `${list}&limit=2&waitingFirst`; next; ) {
    const response = await open(next);
    pages.push((await response.json()).map(({ id }) => id));
    next = /^<(.*)>; rel="next"$/.exec(response.headers.get('link'))?.[1];
  }
  expect(pages).toEqual([[waiting.id, done[0]], done.slice(1, 3), done.slice(3)]);
  await waiting.cancel();
});
