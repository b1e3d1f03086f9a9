import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool, RetryableToolError, ToolError } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { collect, gate } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const tool = (name, run, settings = {}) =>
  defineTool({ name, description: name, schema: z.looseObject({}), run, ...settings });

describe('the loop', () => {
  test('researches real files and checks the quote in its answer', async () => {
    const { start, model } = await startAgent([
      { thinking: 'Search first.', text: 'Looking.', ...call('grep', { pattern: 'MAX_RETRIES' }) },
      call('read_file', { path: 'src/pay.ts' }),
      'It charges the total: <cite src="S2">return charge(order.total);</cite>',
    ]);
    const run = await start();
    const result = await run.result();

    expect(result).toMatchObject({ id: run.id, status: 'done', reason: null, steps: 3, tokens: model.bill.tokens });
    expect(result.usd).toBeCloseTo(model.bill.usd, 8);
    expect(result.answer).toContain('[1]');
    expect(result.citations).toMatchObject([
      { source: 'S2', location: 'src/pay.ts:4', quote: 'return charge(order.total);', verified: true },
    ]);
    expect(await run.status()).toMatchObject({ ...result, served: null });
    expect(await collect(run.trace())).toMatchObject([
      {
        step: 1,
        kind: 'step',
        stopReason: 'tool_use',
        thinking: 'Search first.',
        text: 'Looking.',
        calls: [{ tool: 'grep' }],
      },
      { step: 2 },
      { step: 3, stopReason: 'end_turn' },
      { step: 3, kind: 'review', tokensTotal: result.tokens, usdTotal: result.usd },
    ]);
    const types = (await collect(run)).map((event) => event.type);
    expect(types).toEqual(['step', 'observation', 'step', 'observation', 'step', 'step', 'end']);
  });

  test('can be started by any Temporal client with only a question', async () => {
    const { client, taskQueue } = await startAgent(['Forty-two.']);
    const options = { taskQueue, workflowId: `${taskQueue}-raw`, args: [{ question: 'What is it?' }] };
    expect(await client.workflow.execute('research', options)).toMatchObject({
      status: 'done',
      answer: 'Forty-two.',
      steps: 1,
    });
  });

  test.each([
    [[], /the input/],
    [['just a text'], /the input/],
    [[{ question: ' ' }], /question is empty/],
    [[{ question: 'q', maxSteps: 'many' }], /maxSteps must be a whole number/],
    [[{ question: 'q', tools: ['rm'] }], /no tool named rm/],
    [[{ state: { version: 99 } }], /cannot read/],
  ])('fails at once on the input %j', async (args, cause) => {
    const { client, dogged, taskQueue } = await startAgent([]);
    const { workflowId } = await client.workflow.start('research', { taskQueue, workflowId: randomUUID(), args });
    expect(await dogged.get(workflowId).result()).toMatchObject({
      status: 'failed',
      reason: 'settings',
      detail: expect.stringMatching(cause),
    });
  });

  test('an id never starts a second run', async () => {
    const { start, model, taskQueue: id } = await startAgent(['Once.']);
    await (await start({ id })).result();
    expect((await (await start({ id })).result()).answer).toBe('Once.');
    await expect(start({ id, question: 'Another?' })).rejects.toThrow(/exists with another question/);
    expect(model.bill.requests).toBe(1);
  });

  test('the code preset has the file tools and its own budget', async () => {
    const { ask, model } = await startAgent(['Done.']);
    expect((await ask({ preset: 'code' })).budget).toEqual({ steps: 20, tokens: null, usd: 2, seconds: null });
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['read_file', 'search_files', 'grep', 'list_dir']);
  });

  test("the plan preset asks for a plan, and a user's prompt keeps the rules for citing", async () => {
    const { ask, model } = await startAgent(() => 'Done.');
    await ask({ preset: 'plan' });
    await ask({ system: 'Be a pirate.' });
    expect(model.requests[0].system[0].text).toContain('Plan first');
    expect(model.requests[1].system[0].text).toMatch(/^Be a pirate\.\n\nHow to cite/);
  });

  test('sends no Claude-only parameters to a model that it does not know', async () => {
    const server = { models: { llama: { input: 0, output: 0 } } };
    const { ask, model } = await startAgent([call('list_dir', {}), 'Local.'], { server });
    const result = await ask({ model: 'llama' });
    expect(result).toMatchObject({
      status: 'done',
      usd: 0,
      budget: { usd: null },
      notices: [expect.stringContaining('no dollar cap')],
    });
    expect(JSON.stringify(model.requests)).not.toMatch(/cache_control|"thinking"|output_config/);
  });

  test.each(['claude-haiku-4-5', 'claude-sonnet-4-6', 'claude-fable-5-2'])(
    'is accepted and priced on %s',
    async (name) => {
      const { ask, model } = await startAgent((turn) => (turn.kind === 'step' ? readOn(turn, 100) : 'Report.'));
      const result = await ask({ model: name, maxSteps: 4 });
      expect(result.answer).toBe('Report.');
      expect(result.usd).toBeCloseTo(model.bill.usd, 8);
    },
  );
});

describe('calls', () => {
  test('run at once, within the bound, and come back in order', async () => {
    const full = gate();
    let running = 0;
    let most = 0;
    const slow = tool('slow', async ({ n }) => {
      most = Math.max(most, ++running);
      if (running === 3) full.open();
      await full.opened;
      await new Promise((resolve) => setTimeout(resolve, (7 - n) * 20));
      running--;
      return `result ${n}`;
    });
    const calls = Array.from({ length: 7 }, (_, n) => ({ tool: 'slow', args: { n } }));
    const script = (turn) =>
      turn.depth === 0 ? { calls } : turn.results.map(({ text }) => text.replace('\n', ' ')).join(', ');
    const { ask } = await startAgent(script, { worker: { tools: [slow] } });
    const { rawAnswer } = await ask({ parallelCalls: 3 });
    expect(rawAnswer).toBe(calls.map((_, n) => `[S${n + 1}] result ${n}`).join(', '));
    expect(most).toBe(3);
  });

  test('errors are observations, and only faults that may pass are retried', async () => {
    const attempts = {};
    const keys = [];
    const failing = (name, error, times, settings) =>
      tool(
        name,
        (_args, { idempotencyKey }) => {
          attempts[name] = (attempts[name] ?? 0) + 1;
          keys.push(idempotencyKey);
          if (attempts[name] <= times) throw error;
          return { mended: true };
        },
        settings,
      );
    const tools = [
      failing('bug', new TypeError('x is not a function'), 9),
      failing('final', new ToolError('no such city'), 9, { retry: { attempts: 5 } }),
      failing('flaky', new RetryableToolError('busy', { afterMs: 10 }), 2),
      failing('down', new Error('fetch failed', { cause: { code: 'ECONNRESET' } }), 9),
      failing('policy', 'a thrown text', 9, { retry: { attempts: 2, initialDelayMs: 10 } }),
      failing('effect', new RetryableToolError('busy'), 9, { sideEffects: true }),
      tool('hang', () => new Promise(() => {}), { timeoutMs: 50 }),
    ];
    const calls = [
      ...tools.map(({ name }) => ({ tool: name, args: {} })),
      { tool: 'nope', args: {} },
      { tool: 'grep', args: { patern: 1 } },
    ];
    let results;
    const script = (turn) => {
      results = turn.results;
      return turn.depth === 0 ? { calls } : 'Seen.';
    };
    await (await startAgent(script, { worker: { tools } })).ask();

    expect(results.map(({ text }) => text)).toEqual([
      'error: x is not a function',
      'error: no such city',
      '[S1]\n{"mended":true}',
      'error: fetch failed (ECONNRESET) (tried 3 times)',
      'error: a thrown text (tried 2 times)',
      'error: busy',
      'error: hang did not finish within 0.05 s.',
      expect.stringMatching(/^error: there is no tool named "nope". The tools are: read_file, /),
      expect.stringMatching(/^error: bad arguments for grep: pattern: .*expected string/),
    ]);
    expect(results.map(({ isError }) => isError)).toEqual(results.map(({ text }) => text.startsWith('error:')));
    expect(attempts).toEqual({ bug: 1, final: 1, flaky: 3, down: 3, policy: 2, effect: 1 });
    expect(new Set(keys).size).toBe(6);
  });
});

describe('stop reasons', () => {
  test('a call that was cut off is never run, and the limit is raised', async () => {
    let ran = false;
    const tools = [tool('mark', () => (ran = true))];
    const { ask, model } = await startAgent([{ ...call('mark', {}), stopReason: 'max_tokens' }, 'Whole.'], {
      worker: { tools },
    });
    expect(await ask()).toMatchObject({ status: 'done', answer: 'Whole.' });
    expect(ran).toBe(false);
    expect(model.requests.map((request) => request.max_tokens)).toEqual([16_384, 65_536]);
  });

  test.each([
    ['empty', ''],
    ['blank', ' \n'],
    ['cut', { text: 'Half an ans', stopReason: 'max_tokens' }],
    ['off its schema', { ...call('list_dir', {}), stopReason: 'schema_enforcement_failed' }],
    ['of an unknown kind', { text: 'Hm.', stopReason: 'server_timeout' }],
    ['paused', { text: 'So far', stopReason: 'pause_turn' }],
  ])('a reply that is always %s is never done', async (name, reply) => {
    const { ask } = await startAgent(() => reply);
    // A reply that is cut off is first given more room, twice.
    expect(await ask({ maxUsd: 5 })).toMatchObject({
      status: 'failed',
      reason: 'replies',
      steps: name === 'cut' ? 6 : 4,
    });
  });

  test('an empty reply gets a nudge, and a paused one is sent back to go on', async () => {
    const { ask, model } = await startAgent(['', { text: 'First half.', stopReason: 'pause_turn' }, 'Second half.']);
    expect((await ask()).answer).toBe('First half.\n\nSecond half.');
    expect(model.requests[1].messages).toMatchObject([
      { role: 'user', content: [{}, { text: expect.stringContaining('empty') }] },
    ]);
    expect(model.requests[2].messages.at(-1).role).toBe('assistant');
  });

  test('a refusal ends with what was gathered, and without its partial output', async () => {
    const refusal = { text: 'Partial secret', stopReason: 'refusal', refusalCategory: 'cyber' };
    const { ask } = await startAgent([call('read_file', { path: 'README.md' }), refusal, refusal]);
    const result = await ask();
    expect(result).toMatchObject({
      status: 'refused',
      reason: 'cyber',
      answer: expect.stringContaining('single gateway'),
    });
    expect(result.answer).not.toContain('Partial secret');
  });

  test.each([
    ['cyber', {}, ['claude-sonnet-5-6', 'claude-sonnet-5-6', 'claude-sonnet-5'], 'done'],
    [
      'bio',
      { model: 'claude-haiku-5-5', effort: 'low' },
      ['claude-haiku-5-5', 'claude-haiku-5-5', 'claude-haiku-4-5'],
      'done',
    ],
    ['cyber', { maxSteps: 2 }, ['claude-sonnet-5-6', 'claude-sonnet-5-6'], 'refused'],
    ['general_harms', {}, ['claude-sonnet-5-6', 'claude-sonnet-5-6'], 'refused'],
  ])('a refusal for %s, with %j, asks %j', async (refusalCategory, options, asked, status) => {
    const first = { thinking: 'Reading.', ...call('read_file', { path: 'README.md' }) };
    const { ask, model } = await startAgent([first, { refusalCategory }, 'Done.']);
    const result = await ask(options);
    expect(model.requests.map((request) => request.model)).toEqual(asked);
    expect(result).toMatchObject({ status, model: asked.at(-1), usd: expect.closeTo(model.bill.usd, 9) });
    expect(result.notices.some((notice) => notice.includes('declined step 2'))).toBe(status === 'done');
  });

  test('a search that the helper declines goes to its fallback once, and then the model is told why', async () => {
    const { ask, model } = await startAgent(({ kind, results }) => {
      if (kind === 'helper') return { refusalCategory: 'bio' };
      return results.length > 0 ? results[0].text : call('web_search', { query: 'vaccines' });
    });
    const { answer, usd } = await ask();
    expect(model.requests.slice(1, 3).map((request) => request.model)).toEqual([
      'claude-haiku-5-5',
      'claude-haiku-4-5',
    ]);
    expect(answer).toContain('claude-haiku-4-5 declined this request (bio)');
    expect(usd).toBeCloseTo(model.bill.usd, 9);
  });

  test('a request that the API rejects ends the run with the cause', async () => {
    const { ask } = await startAgent([]);
    expect(await ask({ model: 'claude-sonet' })).toMatchObject({
      status: 'failed',
      reason: 'request',
      detail: expect.stringContaining('404'),
    });
  });
});

describe('loops', () => {
  test('the reference case: repeats are marked, and the fourth try is refused', async () => {
    const grep = call('grep', { pattern: 'handle_paymnt' });
    const replies = [grep, grep, grep, call('read_file', { path: 'README.md' }), grep];
    const script = (turn) => replies[turn.depth] ?? JSON.stringify(turn.allResults.map(({ text }) => text));
    const texts = JSON.parse((await (await startAgent(script)).ask()).rawAnswer);
    expect(texts.map((text) => text.includes('nothing new'))).toEqual([false, true, true, false, false]);
    expect(texts[4]).toMatch(/^error: not run: .* 3 times .* Change your approach, or answer/);
  });

  test('a cycle is warned of first, and then wrapped up as stuck', async () => {
    const warnedAt = [];
    const { ask } = await startAgent((turn) => {
      if (turn.userText.startsWith('Warning')) warnedAt.push(turn.depth);
      return turn.kind === 'wrap_up'
        ? 'Going in circles.'
        : call('read_file', { path: turn.depth % 2 ? 'README.md' : 'src/pay.ts' });
    });
    expect(await ask()).toMatchObject({ status: 'stuck', reason: 'loop', answer: 'Going in circles.', steps: 8 });
    expect(warnedAt).toEqual([4]);
  });
});
