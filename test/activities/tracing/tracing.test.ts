import { buffer } from 'node:stream/consumers';
import { afterEach, expect, test } from '@jest/globals';
import { openTracing } from '../../../src/activities/tracing/index.js';
import { RetryableToolError, ToolError } from '../../../src/worker.js';
import { serve, tool } from '../../library/support.js';
import { useAgents } from '../../support/agent.js';
import { historiesOf } from '../../support/history.js';
import { call, readOn } from '../../support/shop.js';
import { gate, until } from '../../support/waiting.js';

const startAgent = useAgents();
const ERROR = 2;

afterEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith('OTEL_')) delete process.env[name];
});

const plain = ({ arrayValue, ...scalar }) => (arrayValue ? arrayValue.values.map(plain) : Object.values(scalar)[0]);
const objectOf = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

async function startCollector(env = {}) {
  const posts = [];
  const url = await serve(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    response.end();
  });
  Object.assign(process.env, { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }, env);
  const spans = (prefix = '') =>
    posts
      .flatMap(({ body }) => JSON.parse(body).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans[0].spans.map((span) => ({ ...span, ...objectOf([...resource.attributes, ...span.attributes]) })),
      )
      .filter(({ name }) => name.startsWith(prefix));
  return { url, posts, spans };
}

const sum = (spans, key) => spans.reduce((total, span) => total + span[key], 0);

test('a run is one trace across workers, replays, compaction and a sub-agent', async () => {
  const { spans } = await startCollector();
  const script = (turn) => {
    if (turn.kind === 'compaction') return 'Summary so far.';
    if (turn.opening.includes('Sub-question')) return turn.depth === 0 ? call('list_dir', {}) : 'Part.';
    if (turn.opening.includes('Summary so far.')) return 'Whole.';
    if (turn.depth === 0) return call('delegate', { question: 'Sub-question' });
    return turn.depth === 1 ? call('gated', {}) : readOn(turn, 150);
  };
  // With no cache, every workflow task replays the history.
  const worker = { tools: [tool('gated', () => 'Ran.', { approval: true })], temporal: { maxCachedWorkflows: 0 } };
  process.env.OTEL_SERVICE_NAME = 'first';
  const { start, client, model, stopWorker, startWorker } = await startAgent(script, { worker });
  const run = await start({ contextTokens: 6000 });
  await until(async () => (await run.status()).approvals.length);
  await stopWorker();
  process.env.OTEL_SERVICE_NAME = 'second';
  const stopSecond = await startWorker();
  await run.approve();
  const result = await run.result();
  await stopSecond();

  expect(result.answer).toBe('Whole.');
  expect((await historiesOf(client, run.id)).length).toBe(2);
  expect(new Set(spans().map(({ traceId }) => traceId)).size).toBe(1);
  expect(new Set(spans().map((span) => span['service.name']))).toEqual(new Set(['first', 'second']));

  const [child, root, ...others] = spans('invoke_agent dogged');
  expect(others).toEqual([]);
  expect(root.parentSpanId).toBeUndefined();
  expect(root).toMatchObject({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.conversation.id': run.id,
    'dogged.status': 'done',
    'dogged.tokens': result.tokens,
  });
  expect(child).toMatchObject({ parentSpanId: root.spanId, 'gen_ai.conversation.id': `${run.id}~1.1` });

  const chats = spans(`chat ${result.model}`);
  const tools = spans('execute_tool');
  expect(chats.length).toBe(model.bill.requests);
  expect(tools.length).toBe((await run.report()).timeline.flatMap(({ calls }) => calls).length);
  for (const span of [...chats, ...tools]) {
    expect(span.parentSpanId).toBe((span['gen_ai.conversation.id'] === run.id ? root : child).spanId);
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThan(BigInt(root.startTimeUnixNano));
  }
  expect(sum(chats, 'gen_ai.usage.output_tokens')).toBe(model.bill.outputTokens);
  expect(sum(chats, 'gen_ai.usage.input_tokens')).toBe(model.bill.tokens - model.bill.outputTokens);
  expect(sum(chats, 'gen_ai.usage.cache_read.input_tokens')).toBe(model.bill.cacheReadTokens);
  for (const name of ['cache_write', 'cache_creation']) {
    expect(sum(chats, `gen_ai.usage.${name}.input_tokens`)).toBe(model.bill.cacheWriteTokens);
  }
  expect(chats[0]).toMatchObject({
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.response.finish_reasons': ['tool_use'],
  });
  expect(chats.filter((span) => span['dogged.kind'] === 'compaction').length).toBe(1);
});

test('spans show errors and helper calls, and hold no text and no key', async () => {
  const { spans, posts } = await startCollector({ OTEL_RESOURCE_ATTRIBUTES: 'team=search' });
  let attempts = 0;
  const tools = [
    tool('broken', () => Promise.reject(new ToolError('SECRET error'))),
    tool('flaky', () =>
      attempts++ ? 'SECRET result' : Promise.reject(new RetryableToolError('SECRET', { afterMs: 1 })),
    ),
  ];
  const calls = ['broken', 'flaky', 'web_search'].map((name) => ({ tool: name, args: { query: 'SECRET argument' } }));
  const replies = [{ status: 529 }, { text: 'SECRET', calls }, 'SECRET search', { status: 400, message: 'SECRET' }];
  const { ask, model, stopWorker } = await startAgent(replies, { worker: { tools } });
  expect((await ask({ question: 'SECRET question', parallelCalls: 1 })).status).toBe('failed');
  await stopWorker();

  const errorsOf = (prefix) => spans(prefix).map((span) => span.status.code === ERROR && span['error.type']);
  expect(errorsOf('chat')).toEqual(['unavailable', false, false, 'rejected']);
  expect(errorsOf('execute_tool broken')).toEqual(['tool_error']);
  expect(errorsOf('execute_tool flaky')).toEqual(['retried', false]);
  expect(errorsOf('invoke_agent')).toEqual(['failed']);
  expect(spans('chat')[2]).toMatchObject({
    parentSpanId: spans('execute_tool web_search')[0].spanId,
    name: `chat ${model.requests[2].model}`,
    'gen_ai.response.finish_reasons': ['end_turn'],
    'service.name': 'dogged',
    team: 'search',
  });
  expect(posts.map(({ body }) => body).join()).not.toMatch(new RegExp(`SECRET|${model.apiKey}`));
});

test('protobuf is the default, sent to the traces endpoint with the headers when the worker stops', async () => {
  const { url, posts } = await startCollector({
    OTEL_EXPORTER_OTLP_PROTOCOL: '',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=a%20b',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
  });
  process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT = `${url}/custom`;
  const { ask, stopWorker } = await startAgent(['Done.']);
  await ask();
  expect(posts).toEqual([]);
  await stopWorker();
  expect(posts).toMatchObject([
    { path: '/custom', headers: { 'content-type': 'application/x-protobuf', 'x-team': 'a b' } },
  ]);
  expect(String(posts[0].body)).toMatch(/chat claude.*invoke_agent dogged/s);
});

test('a collector that never answers holds up neither a run nor a stop', async () => {
  const asked = gate();
  process.env.OTEL_EXPORTER_OTLP_ENDPOINT = await serve(() => asked.open());
  const script = (turn) => (turn.depth === 0 ? call('list_dir', {}) : asked.opened.then(() => 'Done.'));
  const { ask, stopWorker } = await startAgent(script);
  expect(await ask()).toMatchObject({ status: 'done', notices: [] });
  await stopWorker();
});

test('the sampler keeps or drops a run as a whole', async () => {
  await startCollector({ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.5' });
  const tracing = await openTracing();
  expect(new Set(Array.from({ length: 100 }, () => typeof tracing.newLink()))).toEqual(
    new Set(['object', 'undefined']),
  );
});

test.each([{ OTEL_SDK_DISABLED: 'TRUE' }, { OTEL_TRACES_EXPORTER: 'none' }, { OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }])(
  'tracing is off with %j',
  async (env) => {
    await startCollector({ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', ...env });
    expect(await openTracing()).toBeUndefined();
  },
);

test.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, /OTEL_EXPORTER_OTLP_PROTOCOL is "grpc", but .* http\/protobuf/],
  [{ OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'grpc' }, /OTEL_EXPORTER_OTLP_TRACES_PROTOCOL is "grpc"/],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'localhost:4318' }, /OTEL_EXPORTER_OTLP_ENDPOINT must be a URL/],
])('a worker does not start with %j', async (env, message) => {
  await startCollector(env);
  await expect(startAgent([])).rejects.toMatchObject({ code: 'usage', message: expect.stringMatching(message) });
});
