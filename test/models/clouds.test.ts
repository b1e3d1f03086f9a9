// The real Bedrock and Vertex clients, through whole runs.
import { Socket } from 'node:net';
import { afterAll, afterEach, expect, jest, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { BEDROCK, startCloud, VERTEX } from './clouds.js';

const startAgent = useAgents();

// A connection to anywhere but loopback is not made, and fails the test.
const strays = [];
const { connect } = Socket.prototype;
const guard = jest.spyOn(Socket.prototype, 'connect').mockImplementation(function (...args) {
  const { host = '127.0.0.1' } = args.flat()[0];
  if (host === '127.0.0.1') return connect.apply(this, args);
  strays.push(host);
  return this.destroy(new Error(`${host} is not loopback`));
});
afterAll(() => guard.mockRestore());

const clouds = [];
afterEach(() => expect([...strays, ...clouds.splice(0).flatMap(({ problems }) => problems)]).toEqual([]));

const SONNET = 'claude-sonnet-5-6';
const HAIKU = 'claude-haiku-5-5';
const aliases = {
  [`global.anthropic.${SONNET}`]: { model: SONNET },
  [`us.anthropic.${SONNET}`]: { model: SONNET, regional: true },
  'eu.anthropic.claude-haiku-4-5-20251001-v1:0': { model: 'claude-haiku-4-5', regional: true },
  'claude-haiku-4-5@20251001': { model: 'claude-haiku-4-5', regional: true },
};
const PLACES = { Bedrock: [BEDROCK, `us.anthropic.${SONNET}`], Vertex: [VERTEX, SONNET] };

async function startOn(cloud, script, { faults, client } = {}) {
  const agent = await startAgent(script, { server: { aliases }, serve: false });
  const front = await startCloud(cloud, agent.model, faults);
  clouds.push(front);
  await agent.startWorker({ anthropic: cloud.client(front.url, client) });
  return { ...agent, ids: front.ids };
}

test.each([
  [`global.anthropic.${SONNET}`, BEDROCK, undefined],
  ['eu.anthropic.claude-haiku-4-5-20251001-v1:0', BEDROCK, undefined],
  [SONNET, VERTEX, undefined],
  ['claude-haiku-4-5@20251001', VERTEX, { region: 'europe-west1' }],
])('%s is priced as it is billed, and stays under its cap', async (id, cloud, client) => {
  const script = (turn) =>
    turn.kind === 'wrap_up' ? 'What was found.' : { ...readOn(turn, 100), thinking: 'More.', outputTokens: 3000 };
  const { ask, model, ids } = await startOn(cloud, script, { client });
  const result = await ask({ model: id, maxUsd: 0.25 });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'usd', estimatedUsd: 0, tokens: model.bill.tokens });
  expect(result.answer).toContain('What was found.');
  expect(result.steps).toBeGreaterThan(2);
  expect(result.usd).toBeCloseTo(model.bill.usd, 6);
  expect(model.bill.usd).toBeLessThanOrEqual(0.25);
  expect(model.bill.cacheReadTokens).toBeGreaterThan(0);
  expect(new Set(ids)).toEqual(new Set([id]));
});

const aws = (status, type, message) => ({
  status,
  headers: { 'x-amzn-errortype': `${type}:http://internal.amazon.com/coral/`, 'x-amzn-requestid': 'aws-1' },
  body: { message },
});
const google = (code, status, message) => ({ status: code, body: [{ error: { code, status, message } }] });

test.each([
  [
    'Bedrock',
    [
      aws(429, 'ThrottlingException', 'Too many tokens, please wait before trying again.'),
      aws(400, 'ServiceQuotaExceededException', 'Your request exceeds the service quota for your account.'),
      aws(503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'),
      { afterEvents: 0, type: 'throttlingException', message: 'Too many requests.' },
    ],
  ],
  [
    'Vertex',
    [
      google(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded for online_prediction_requests_per_base_model.'),
      google(503, 'UNAVAILABLE', 'The service is currently unavailable.'),
      { afterEvents: 0, type: 'overloaded_error', message: 'Overloaded' },
    ],
  ],
])("%s's transient errors are retried, and nothing is booked for them", async (name, faults) => {
  const [cloud, model] = PLACES[name];
  const { ask, ids } = await startOn(cloud, () => 'Done.', { faults });
  expect(await ask({ model })).toMatchObject({ status: 'done', steps: 1, estimatedUsd: 0 });
  expect(ids).toHaveLength(faults.length + 1);
});

test("Bedrock's exception in mid-stream is booked, and the call is made again", async () => {
  const faults = [{ afterEvents: 3, type: 'modelStreamErrorException', message: 'The stream broke.' }];
  const { ask, model } = await startOn(BEDROCK, () => 'Done.', { faults });
  const result = await ask({ model: PLACES.Bedrock[1] });
  expect(result.answer).toBe('Done.');
  expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd * 0.9);
});

test.each([
  ['Bedrock', aws(400, 'ValidationException', 'Input is too long for requested model.')],
  [
    'Vertex',
    { status: 400, body: { type: 'error', error: { type: 'invalid_request_error', message: 'Prompt is too long' } } },
  ],
])("%s's word for a long prompt leads to a summary", async (name, fault) => {
  const [cloud, model] = PLACES[name];
  const script = ({ kind, opening }) =>
    kind === 'compaction' ? 'Summary so far.' : opening.includes('Summary so far.') ? 'Done.' : call('list_dir', {});
  const { ask } = await startOn(cloud, script, { faults: [undefined, fault] });
  expect(await ask({ model })).toMatchObject({ status: 'done', answer: 'Done.' });
});

async function expectParked(run, reason, words) {
  const status = await until(async () => {
    const now = await run.status();
    return now.status !== 'running' && now;
  });
  expect(status).toMatchObject({ status: 'waiting', reason, detail: expect.stringContaining(words), usd: 0 });
}

test.each([
  [
    'Bedrock',
    'credentials',
    aws(403, 'ExpiredTokenException', 'The security token included in the request is expired'),
    'aws-1',
  ],
  ['Bedrock', 'permission', aws(403, 'AccessDeniedException', "You don't have access to the model."), 'access to'],
  ['Vertex', 'credentials', google(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'), '401'],
  ['Vertex', 'permission', google(403, 'PERMISSION_DENIED', 'Permission denied on resource project shop.'), 'shop'],
])('%s parks a run for %s, and it goes on once that is fixed', async (name, reason, fault, words) => {
  const [cloud, model] = PLACES[name];
  const faults = Array(100).fill(fault);
  const run = await (await startOn(cloud, () => 'Done.', { faults })).start({ model });
  await expectParked(run, reason, words);
  faults.length = 0;
  await run.resume();
  expect((await run.result()).answer).toBe('Done.');
});

const signedOut = () => Promise.reject(new Error('The session has expired.'));

test.each([
  ['Bedrock', { providerChainResolver: async () => signedOut }],
  ['Vertex', { authClient: { getRequestHeaders: signedOut } }],
])('a %s client that cannot get credentials parks the run, at no cost', async (name, client) => {
  const [cloud, model] = PLACES[name];
  const run = await (await startOn(cloud, [], { client })).start({ model });
  await expectParked(run, 'credentials', 'The session has expired');
  await run.cancel();
  await run.result();
});

test.each([
  ['Bedrock', aws(400, 'ValidationException', 'The provided model identifier is invalid.'), 'model identifier'],
  ['Vertex', google(404, 'NOT_FOUND', 'Publisher Model `claude-sonnet-5-6` was not found.'), 'Publisher Model'],
])("%s's word for an unknown model fails the run, and is shown", async (name, fault, words) => {
  const [cloud, model] = PLACES[name];
  const { ask } = await startOn(cloud, [], { faults: Array(100).fill(fault) });
  expect(await ask({ model })).toMatchObject({ status: 'failed', usd: 0, detail: expect.stringContaining(words) });
});

test.each([
  ['Bedrock', PLACES.Bedrock[1], false],
  ['Vertex', HAIKU, true],
])('on %s the helper model is %s, and web search is offered: %s', async (name, helper, canSearch) => {
  const [cloud, id] = PLACES[name];
  const answer = 'The shop <cite src="S1">takes payments through a single gateway</cite>.';
  const script = ({ kind, depth }) =>
    kind === 'review' ? '1: supported' : depth === 0 ? call('read_file', { path: 'README.md' }) : answer;
  const { ask, ids, model } = await startOn(cloud, script);
  await ask({ model: id, review: true });
  expect(ids).toEqual([id, id, helper]);
  expect(model.requests[0].tools.some((tool) => tool.name === 'web_search')).toBe(canSearch);
});
