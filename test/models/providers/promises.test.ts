// One suite of loop, budget and fault tests, run on every provider through its real SDK.
import { describe, expect, test } from '@jest/globals';
import { PROVIDERS } from '../../../src/schema/model.js';
import { useAgents } from '../../support/agent.js';
import { call, readOn } from '../../support/shop.js';
import { collect, until } from '../../support/waiting.js';
import { agentsOn, CHOICES, LOCAL_PRICES } from './support.js';

const startAny = useAgents({ shareWorker: true });
const QUOTE = '<cite src="S1">The shop takes payments through a single gateway.</cite>';
const README = call('read_file', { path: 'README.md' });
const SOON = { 'retry-after-ms': '10' };

const billedAs = ({ bill }) => ({ tokens: bill.tokens, usd: expect.closeTo(bill.usd, 8), estimatedUsd: 0 });

describe.each(PROVIDERS)('%s', (provider) => {
  const startAgent = agentsOn(startAny, provider, { chatServer: 'openrouter' });

  describe('the loop', () => {
    test('sends its reasoning back, answers calls in order, and checks the quote', async () => {
      const calls = [...README.calls, { tool: 'grep', args: { patern: 1 } }, { tool: 'list_dir', args: {} }];
      let results;
      const { start, model } = await startAgent((turn) => {
        if (turn.depth === 0) return { thinking: 'Read first.', text: 'Looking.', calls };
        if (turn.depth === 1) return { thinking: 'And the code.', ...call('read_file', { path: 'src/pay.ts' }) };
        results = turn.allResults;
        return QUOTE;
      });
      const run = await start();
      expect(await run.result()).toMatchObject({
        status: 'done',
        steps: 3,
        citations: [{ location: 'README.md:3', verified: true }],
        ...billedAs(model),
      });
      expect(results.map(({ tool, isError }) => [tool, isError])).toEqual([
        ['read_file', false],
        ['grep', true],
        ['list_dir', false],
        ['read_file', false],
      ]);
      expect((await collect(run.trace()))[0]).toMatchObject({ thinking: 'Read first.', text: 'Looking.' });
      // The server checks each signature that it is sent.
      expect(JSON.stringify(model.requests[2])).toMatch(/Read first\..*And the code\./);
    });

    test('never runs a call that was cut off', async () => {
      const { ask } = await startAgent((turn) =>
        turn.index === 0 ? { ...README, stopReason: 'max_tokens' } : `Results: ${turn.allResults.map(Object.keys)}`,
      );
      expect(await ask()).toMatchObject({ status: 'done', answer: 'Results: ' });
    });

    test('ends at a refusal, without its partial output', async () => {
      const result = await (await startAgent([README, { text: 'Partial secret', stopReason: 'refusal' }])).ask();
      expect(result).toMatchObject({ status: 'refused', answer: expect.stringContaining('single gateway') });
      expect(result.answer).not.toContain('Partial secret');
    });

    test('wraps a cycle up as stuck', async () => {
      const { ask } = await startAgent((turn) =>
        turn.kind === 'wrap_up'
          ? 'In circles.'
          : call('read_file', { path: turn.depth % 2 ? 'README.md' : 'src/pay.ts' }),
      );
      expect(await ask()).toMatchObject({ status: 'stuck', answer: 'In circles.' });
    });

    test.each([
      ['at the limit', { contextTokens: 6000 }, {}],
      ['when the server refuses a long prompt', {}, { contextWindow: 12_000 }],
    ])('compacts %s, and keeps its quotes', async (_name, options, server) => {
      let steps = 0;
      const script = (turn) => {
        if (turn.kind === 'compaction') return `So far: ${QUOTE}`;
        if (++steps === 1) return README;
        return steps < 8 ? readOn(turn, 150) : QUOTE;
      };
      const { start, model } = await startAgent(script, { server });
      const run = await start(options);
      expect(await run.result()).toMatchObject({ status: 'done', citations: [{ verified: true }], ...billedAs(model) });
      expect((await collect(run.trace())).map(({ kind }) => kind)).toContain('compaction');
    });

    test('delegates, reviews with the helper model, and fills a schema', async () => {
      const { ask, model } = await startAgent(({ kind, opening, depth }) => {
        if (kind === 'review') return '1: supported';
        if (kind === 'format') return '{"gateways": 1}';
        if (depth > 0) return `There is one gateway: ${QUOTE}`;
        return opening.startsWith('Sub') ? README : call('delegate', { question: 'Sub' });
      });
      const schema = { type: 'object', properties: { gateways: { type: 'integer' } } };
      expect(await ask({ review: true, schema })).toMatchObject({
        steps: 4,
        statements: [{ review: 'supported' }],
        output: { gateways: 1 },
        ...billedAs(model),
      });
      const helper = { anthropic: 'claude-haiku-5-5', openai: 'gpt-6-luna' }[provider] ?? CHOICES[provider].model;
      expect(model.requests.find((request) => JSON.stringify(request).includes('REVIEW:')).model).toBe(helper);
    });
  });

  describe('budgets', () => {
    test.each([
      [{ maxSteps: 3 }, 'steps'],
      [{ maxTokens: 90_000 }, 'tokens'],
      [{ maxUsd: 0.6, contextTokens: 30_000 }, 'usd'],
    ])('%j is a ceiling at a token for every byte, and still buys a wrap-up', async (options, reason) => {
      const greedy = (turn) => ({
        ...(turn.kind === 'step' ? readOn(turn, 150) : { text: 'Known.' }),
        outputTokens: 'max',
      });
      const { ask, model } = await startAgent(greedy, { server: { bytesPerToken: 1 } });
      const result = await ask(options);
      expect(result).toMatchObject({ status: 'exhausted', reason, answer: 'Known.', ...billedAs(model) });
      expect(model.bill.usd).toBeLessThanOrEqual(result.budget.usd);
      expect(model.bill.tokens).toBeLessThanOrEqual(result.budget.tokens ?? Infinity);
    });

    test('count cached tokens once, at their own price', async () => {
      const { ask, model } = await startAgent((turn) => (turn.depth < 4 ? readOn(turn, 20) : 'Done.'));
      const result = await ask();
      expect(result).toMatchObject(billedAs(model));
      expect(model.bill.cacheReadTokens).toBeGreaterThan(model.bill.tokens / 2);
    });

    test.each(['none', 'zero'])('hold when usage is reported as %s', async (usage) => {
      const script = (turn) => (turn.kind === 'step' ? readOn(turn, 100) : 'Known.');
      const { ask, model } = await startAgent(script, { server: { usage, bytesPerToken: 1 } });
      const result = await ask({ maxTokens: 150_000, tools: ['read_file'] });
      expect(result).toMatchObject({ status: 'exhausted', answer: 'Known.', estimatedUsd: result.usd });
      expect(result.tokens).toBeGreaterThanOrEqual(model.bill.tokens);
      expect(result.tokens).toBeLessThanOrEqual(150_000);
    });
  });

  describe('faults', () => {
    test('rate limits and outages are retried for nothing', async () => {
      // OpenRouter is a gateway, whose other errors are booked.
      const free = provider === 'openai-compatible' ? [429] : [429, 500, 503];
      const errors = free.map((status) => ({ status, headers: SOON }));
      const { ask, model } = await startAgent([...errors, 'Through.']);
      expect(await ask()).toMatchObject({ answer: 'Through.', steps: 1, ...billedAs(model) });
    });

    test.each(['drop', 'end', { type: 'api_error' }])('a reply lost to %j is booked, and never used', async (fault) => {
      const lost = { thinking: 'Hm.', text: 'Half of this is lost.', ...README, outputTokens: 'max', fault };
      const { ask, model } = await startAgent((turn) => (turn.index === 0 ? lost : `Depth ${'I'.repeat(turn.depth)}.`));
      const result = await ask();
      expect(result).toMatchObject({ status: 'done', answer: 'Depth .' });
      expect(result.estimatedUsd).toBeGreaterThan(0);
      expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
    });

    test('each problem with the account parks the run, which then goes on', async () => {
      const causes = [
        ['credentials', { status: 401 }],
        ['credit', { status: 429, type: 'insufficient_quota' }],
        ['spend_limit', { status: 429, errorCode: 'project_spend_limit_exceeded' }],
        ['credit', { status: 402 }],
        ['permission', { status: 403 }],
      ];
      let error;
      const { start, model } = await startAgent(() => error ?? 'Paid up.');
      error = causes[0][1];
      const run = await start();
      for (const [index, [reason]] of causes.entries()) {
        await until(async () => (await run.status()).reason === reason);
        expect(await run.status()).toMatchObject({ status: 'waiting', usd: 0 });
        error = causes[index + 1]?.[1];
        // The last probe may have ended the run already.
        await run.resume().catch(({ code }) => expect(code).toBe('wrong_state'));
      }
      expect(await run.result()).toMatchObject({ answer: 'Paid up.', ...billedAs(model) });
    });

    test('a rejected request ends the run with its cause, and without the key', async () => {
      const apiKey = 'sk-proj-0123456789abcdef';
      const { ask } = await startAgent([{ status: 400, message: `No, ${apiKey}.` }], {
        server: { apiKey },
        worker: {},
      });
      expect(await ask()).toMatchObject({ status: 'failed', detail: expect.stringContaining('400: No, [key]') });
    });
  });

  test.each(PROVIDERS)('a run forks to %s, with its results and its ledger', async (target) => {
    const providers = [];
    const { start, model } = await startAny(
      (turn) => {
        providers.push(turn.provider);
        if (turn.depth === 0) return { thinking: 'Private.', text: 'Looking.', ...README };
        return turn.depth === 1 ? { thinking: 'More.', ...call('list_dir', {}) } : QUOTE;
      },
      { server: { models: LOCAL_PRICES, chatServer: 'openrouter' } },
    );
    const run = await start(CHOICES[provider]);
    await run.result();
    const fork = await run.fork({ at: 1, ...CHOICES[target], provider: target });
    expect(await fork.result()).toMatchObject({ status: 'done', steps: 3, citations: [{ verified: true }] });
    expect(providers).toEqual([provider, provider, provider, target, target]);
    expect(JSON.stringify(model.requests[3]).includes('Private.')).toBe(target === provider);
  });
});
