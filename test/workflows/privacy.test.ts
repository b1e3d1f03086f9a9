import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool, ToolError } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { terminate } from '../support/operator.js';
import { call } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';
import { redirect, serve, startSite } from '../tools/web/support.js';

const startAgent = useAgents();
const read = call('read_file', { path: 'README.md' });
const many = (...calls) => ({ calls: calls.flatMap((one) => one.calls) });
const delegate = (question) => call('delegate', { question });
const waiting = (run, count = 1) =>
  until(async () => {
    const status = await run.status();
    return status.approvals.length === count && status;
  });

const tools = [
  defineTool({ name: 'post', description: 'Posts.', schema: z.object({}), sendsOut: true, run: () => 'Posted.' }),
  defineTool({
    name: 'sql',
    description: 'Fails.',
    schema: z.object({}),
    run: () => Promise.reject(new ToolError('no row for hunter2')),
  }),
];

/** Two sites, of which the first is also the search engine. `plans` has each agent's replies, by its question's first word. */
async function startWorld(plans, worker = {}) {
  const other = await startSite({ '/c': serve('text/plain', 'Other.') });
  const results = JSON.stringify({ results: [{ url: `${other.url}/c?hit#top`, title: 'Hit', content: 'A hit.' }] });
  const site = await startSite({
    '/c': serve('text/plain', `Go to ${other.url}/c?link`),
    '/away': redirect(`${other.url}/c?passed-on`),
    '/search': serve('application/json', results),
  });
  const fetchFrom = (from) => (path) => call('web_fetch', { url: from.url + path });
  const replies = plans({ get: fetchFrom(site), getOther: fetchFrom(other), site, other });
  const script = ({ opening, depth }) => {
    const reply = replies[/\w+/.exec(opening)[0]][depth] ?? 'Done.';
    return typeof reply === 'function' ? reply() : reply;
  };
  const agent = await startAgent(script, {
    worker: { allowHosts: [site.host, other.host], searxngUrl: site.url, tools, ...worker },
  });
  const sent = () =>
    [...site.requests, ...other.requests].map(({ url }) => url.searchParams.get('q') ?? url.search.slice(1));
  return { ...agent, site, other, sent };
}

test('after a private read only addresses from the user or a search go out, and the report says what did not', async () => {
  const { start, ask, sent, site, model } = await startWorld(({ get, getOther }) => ({
    Main: [
      many(get('/c?first'), call('web_search', { query: 'tides' }), call('calculate', { expression: '1+1' })),
      many(read, get('/c?same-turn')),
      many(get('/c?given'), getOther('/c?hit'), get('/c?secret'), call('web_search', { query: 'secret' })),
      many(getOther('/c?link'), get('/c?give'), call('post', {}), call('web_fetch', { url: 'no address' })),
    ],
    Noted: [get('/c?note')],
    Failing: [call('sql', {}), get('/c?error')],
  }));
  const run = await start({
    question: `Main (see ${site.url}/c?given).`,
    approvalTimeout: '1s',
    memory: 'privacy',
  });
  const { status, withheld } = await run.result();
  expect(sent().sort()).toEqual(['first', 'given', 'hit', 'same-turn', 'tides']);
  expect(status).toBe('done');
  expect(withheld.map(({ id }) => id).sort()).toEqual(['3.3', '3.4', '4.1', '4.2', '4.3']);
  expect((await run.report()).notices.join()).toContain(
    `nobody approved the call (3.3): web_fetch "${site.url}/c?secret"`,
  );
  expect(model.requests[0].system[0].text).toMatch(/do web research first/);

  const unattended = { approvalTimeout: '1s' };
  const others = [
    ask({ question: 'Noted', memory: 'privacy', ...unattended }),
    ask({ question: 'Failing', ...unattended }),
  ];
  expect(await Promise.all(others)).toMatchObject([{ withheld: [{ id: '1.1' }] }, { withheld: [{ id: '2.1' }] }]);
  await ask({ question: 'Failing', domains: ['127.0.0.1'] });
  expect(sent()).toContain('error');
});

test('privacy passes down to a sub-agent and up from one, and so does what is allowed', async () => {
  const allowed = gate();
  const { start, sent, site, other } = await startWorld(({ get, site }) => ({
    Main: [
      many(delegate('Reader'), delegate('Public')),
      many(delegate(`Asker ${site.url}/c?written`), delegate('Sibling')),
      get('/c?parent'),
      get('/away?redirected'),
    ],
    Reader: [read],
    Public: [get('/c?one'), get('/c?two')],
    Asker: [get('/c?given'), get('/c?written')],
    Sibling: [() => allowed.opened.then(() => get('/c?sibling'))],
  }));
  const run = await start({ question: `Main <${site.url}/c?given>`, maxUsd: 50, maxSteps: 100 });
  const { approvals, detail } = await waiting(run);
  expect(approvals).toMatchObject([{ id: '2.1/2.1', always: site.host, why: expect.stringContaining('private') }]);
  expect(detail).toContain(approvals[0].why);
  expect(sent().sort()).toEqual(['given', 'one', 'two']);

  await run.approve(undefined, { always: true });
  allowed.open();
  await until(async () =>
    (await run.status()).approvals.some(({ id, always }) => id === '4.1' && always === other.host),
  );
  await run.deny();
  expect((await run.result()).withheld).toMatchObject([{ id: '4.1', to: other.host, reason: 'denied' }]);
  expect(sent().slice(3).sort()).toEqual(['parent', 'redirected', 'sibling', 'written']);
});

test('a terminated run says which calls never ran, and stays private in an extension and in a later fork', async () => {
  const { start, sent, client, model } = await startWorld(({ get }) => ({
    Main: [
      many(get('/c?a'), call('calculate', { expression: '1' })),
      read,
      many(get('/c?b'), get('/c?c')),
      get('/c?d'),
    ],
  }));
  const run = await start({ question: 'Main' });
  await waiting(run, 2);
  await run.deny('3.1', 'Not that one');
  await terminate(client, run.id);
  const { answer, withheld } = await run.result();
  expect(answer).toMatch(/denied this call. Reason: Not that one\n.*not run: the run ended before/);
  expect(withheld).toMatchObject([{ reason: 'denied' }, { reason: 'unanswered' }]);

  await run.extend();
  await waiting(run);
  expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain('may or may not');
  await client.workflow.getHandle(run.id).signal('approve', { always: true });
  await run.result();
  const fork = await run.fork({ at: 2 });
  await waiting(fork, 2);
  await fork.cancel();
  await fork.result();
  expect(sent()).toEqual(['a', 'd']);
});

test('a lost sub-agent makes its parent private, and its time-out and withheld calls count for the parent', async () => {
  const stalled = gate();
  const { start, client, sent } = await startWorld(({ get }) => ({
    Main: [delegate('Lost'), get('/c?parent')],
    Lost: [read, get('/c?child'), () => new Promise(stalled.open)],
  }));
  const run = await start({ question: 'Main', approvalTimeout: '1s' });
  await stalled.opened;
  await terminate(client, `${run.id}~1.1`);
  expect((await run.result()).withheld).toMatchObject([{ id: '1.1/2.1' }, { id: '2.1' }]);
  expect(sent()).toEqual([]);
});

test('a worker with openWeb holds nothing, and the next worker without it does', async () => {
  const world = await startWorld(({ get }) => ({ Main: [read, get('/c?open'), 'Done.', get('/c?later')] }), {
    openWeb: true,
  });
  const run = await world.start({ question: 'Main', approvalTimeout: '1s' });
  await run.result();
  await world.stopWorker();
  await world.startWorker({ openWeb: false });
  await run.extend({ text: 'More' });
  expect((await run.result()).withheld).toHaveLength(1);
  expect(world.sent()).toEqual(['open']);
});
