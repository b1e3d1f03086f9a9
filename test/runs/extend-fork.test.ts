import { describe, expect, test } from '@jest/globals';
import { readChain } from '../../src/runs/history/chain.js';
import { readExecution } from '../../src/runs/history/reading.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { collect } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const bare = (messages) =>
  JSON.parse(JSON.stringify(messages, (key, value) => (key === 'cache_control' ? undefined : value)));
const page = (turn) => call('read_file', { path: 'long.txt', offset: 1 + turn.depth * 3, limit: 3 });

describe('extend', () => {
  test('buys more steps, appends to the conversation, and keeps the earlier report', async () => {
    const { start, model, dogged } = await startAgent((turn) => {
      if (turn.kind === 'wrap_up') return 'Partial.';
      return turn.allResults.length < 3 ? page(turn) : 'Whole: <cite src="S1">Line 2 of the long file</cite>';
    });
    const run = await start({ maxSteps: 2 });
    await run.result();
    await expect(run.extend({ text: 'And?' })).rejects.toThrow(/no room for another step.*`maxSteps`/);
    await run.extend({ maxSteps: 5, maxUsd: 0.1 });

    const result = await run.result();
    expect(result).toMatchObject({
      id: run.id,
      status: 'done',
      steps: 4,
      tokens: model.bill.tokens,
      budget: { steps: 7, usd: 2.1 },
    });
    expect(result.citations).toMatchObject([{ verified: true, location: 'long.txt:2' }]);
    const [wrapUp, next] = model.requests.slice(2).map(({ messages }) => bare(messages));
    expect(next.slice(0, wrapUp.length)).toEqual(wrapUp);
    expect(next.at(-1).content).toEqual([{ type: 'text', text: expect.stringContaining('order to stop is lifted') }]);
    expect(model.requests.at(-1).messages.at(-1).content[0].content).toMatch(/^\[S3\]/);

    expect(await run.report({ round: 1 })).toMatchObject({ status: 'exhausted', answer: 'Partial.', round: 1 });
    expect(await run.report()).toMatchObject({ status: 'done', round: 2 });
    await expect(run.report({ round: 3 })).rejects.toThrow(/no round 3/);
    expect((await collect(run.trace())).map(({ kind }) => kind)).toEqual([
      'step',
      'step',
      'wrap_up',
      'step',
      'step',
      'review',
    ]);
    expect((await collect(run)).filter(({ type }) => type === 'end')).toEqual([{ type: 'end', result }]);
    expect((await dogged.list()).filter(({ id }) => id === run.id)).toHaveLength(1);
  });

  test('takes a follow-up question, which outlives compaction', async () => {
    const { start } = await startAgent((turn) => {
      if (turn.kind === 'compaction') return 'Summary.';
      return turn.index === 0 ? 'First.' : turn.opening;
    });
    const run = await start({ contextTokens: 1000 });
    await run.result();
    await expect(run.extend()).rejects.toThrow(/is done/);
    await run.extend({ text: 'And refunds?' });
    expect(await run.result()).toMatchObject({
      followUps: ['And refunds?'],
      answer: expect.stringMatching(/payments.*And refunds\?.*Summary/s),
    });
  });

  test('keeps the loop detector', async () => {
    const grep = call('grep', { pattern: 'nothing' });
    const { start } = await startAgent([grep, grep, grep, 'Partial.', grep, 'Done.']);
    const run = await start({ maxSteps: 3 });
    await run.result();
    await run.extend({ maxSteps: 2 });
    await run.result();
    expect((await run.report()).timeline[4].calls[0].result.text).toMatch(/^error: not run/);
  });

  test('twice at once starts one run', async () => {
    const { start, client, stopWorker } = await startAgent(['First.'], { worker: {} });
    const run = await start();
    await run.result();
    await stopWorker();
    const outcomes = await Promise.allSettled([run.extend({ text: 'One' }), run.extend({ text: 'Two' })]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    expect(await readChain(client, run.id)).toHaveLength(2);
    await expect(run.extend({ text: 'Three' })).rejects.toThrow(/is open.*dogged steer/);
  });

  test('starts from the state that the workflow really had', async () => {
    const calls = [
      page({ depth: 0 }).calls[0],
      { tool: 'nope', args: {} },
      { tool: 'grep', args: { pattern: 'Shop' } },
    ];
    const { start, client, startWorker } = await startAgent(
      (turn) => (turn.kind === 'step' && turn.index < 3 ? { calls } : 'Text.'),
      { serve: false },
    );
    const run = await start();
    await run.steer('Look twice.');
    await startWorker();
    await run.result();
    const { state } = await readExecution(client, { workflowId: run.id });
    const { messages } = await client.workflow.getHandle(run.id).query('conversation', 0, 100);
    expect(state.conversation.messages).toEqual(messages);
    expect(state).toMatchObject({
      sources: 6,
      steering: ['Look twice.'],
      detector: { streak: 4 },
      ledger: { steps: 4 },
    });
  });
});

describe('fork', () => {
  test('after any step sends what the original sent, and leaves the original alone', async () => {
    const { start, model } = await startAgent((turn) => (turn.allResults.length < 3 ? page(turn) : 'Done.'));
    const run = await start();
    const original = await run.result();
    const sent = [...model.requests];
    for (const at of [0, 1, 3]) {
      const before = model.requests.length;
      const fork = await run.fork({ at });
      expect(await fork.result()).toMatchObject({ id: fork.id, status: 'done', steps: 4 });
      expect(model.requests.slice(before)).toEqual(sent.slice(at));
    }
    expect(await (await run.fork({ at: 4 })).result()).toMatchObject({ status: 'done', steps: 5 });
    await expect(run.fork({ at: 5 })).rejects.toThrow(/last finished step is 4/);
    await expect(run.fork({ at: 1, id: run.id })).rejects.toThrow(/exists/);
    expect(await run.result()).toEqual(original);
  });

  test('takes a new instruction and model, and not the order to stop', async () => {
    const script = (turn) =>
      turn.kind === 'wrap_up' || turn.userText === 'Look elsewhere.' ? turn.userText : page(turn);
    const { start, model } = await startAgent(script);
    const run = await start({ maxSteps: 2, effort: 'high' });
    await run.result();
    await expect(run.fork({ at: 2 })).rejects.toThrow(/Raise `maxSteps`/);
    const fork = await run.fork({ at: 2, text: 'Look elsewhere.', model: 'claude-haiku-4-5', maxSteps: 5 });
    expect(await fork.result()).toMatchObject({ answer: 'Look elsewhere.', model: 'claude-haiku-4-5', steps: 3 });
    expect(JSON.stringify(model.requests.at(-1))).not.toMatch(/STOP:|"thinking"|"effort"/);
  });

  test('reaches back before a compaction', async () => {
    const script = (turn) => {
      if (turn.userText === 'Forked.' || turn.opening.includes('Forked.'))
        return turn.kind === 'compaction' ? `Saw ${turn.allResults[0].source}.` : turn.opening;
      return turn.kind === 'step' ? readOn(turn) : 'Text.';
    };
    const { start } = await startAgent((turn) => script({ ...turn, userText: turn.userText.split('\n')[0] }));
    const run = await start({ contextTokens: 1000, maxSteps: 4 });
    await run.result();
    expect((await (await run.fork({ at: 2, text: 'Forked.' })).result()).answer).toContain('Saw S2.');
  });
});
