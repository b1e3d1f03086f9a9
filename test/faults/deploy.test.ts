import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { DEFAULT_MODEL } from '../../src/models/catalog.js';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents();
const tool = (name, description) => defineTool({ name, description, schema: z.object({}), run: () => description });

test('a run in flight keeps its prompt, tools and prices, and a tool that has gone gives an error', async () => {
  const script = [call('kept', {}), call('gone', {}), 'From the old run.', 'From the new run.'];
  const { start, ask, model, startWorker } = await startAgent(script, { serve: false });
  const stop = await startWorker({ tools: [tool('kept', 'Old code.'), tool('gone', 'Old code.')] });
  const run = await start({ approve: ['kept'] });
  await until(async () => (await run.status()).status === 'waiting');
  await stop();
  await startWorker({
    tools: [tool('kept', 'New code.'), tool('added', 'New code.')],
    prices: { [DEFAULT_MODEL]: { input: 0.001, output: 0.001 } },
  });
  await run.approve();

  await run.result();
  const { usd, timeline } = await run.report();
  expect(usd).toBeCloseTo(model.bill.usd, 8);
  expect(timeline.flatMap(({ calls }) => calls.map(({ result }) => result))).toEqual([
    { isError: false, text: expect.stringContaining('New code.') },
    { isError: true, text: 'error: the tool gone is no longer available. Use another.' },
  ]);
  const [first, ...later] = model.requests.map(({ system, tools }) => ({ system, tools }));
  expect(later).toEqual([first, first]);

  expect((await ask()).usd).toBeLessThan(0.0001);
  expect(model.requests.at(-1).tools.map(({ name }) => name)).toContain('added');
});
