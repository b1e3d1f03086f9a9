import { expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';

const startAgent = useAgents({ shareWorker: true });
const DATE = /Today is \d{4}-\d\d-\d\d/;

test('the model is told the date, its budget and what is under the root; a sub-agent, its own budget', async () => {
  const { ask, model } = await startAgent((turn) =>
    turn.index === 0 ? call('delegate', { question: 'Sub' }) : 'Done.',
  );
  await ask({ maxSteps: 21, maxUsd: 3 });
  const [parent, child] = model.requests.map(({ system }) => system[0].text);
  expect(parent).toMatch(DATE);
  expect(parent).toMatch(/file tools read:\n.*3 files/);
  expect(parent).toContain('Your budget is 21 turns, $3.00.');
  expect(child).toMatch(/You are a sub-agent.*Your budget is 10 turns/);
  expect(child).not.toContain('21 turns');
});

test('an extended run is told what is left of its budget, and notes are dated', async () => {
  const { start, ask, model } = await startAgent(() => 'Done.');
  const run = await start({ memory: 'dated', maxSteps: 5 });
  await run.result();
  await run.extend({ maxSteps: 3 });
  await run.result();
  await ask({ memory: 'dated' });
  expect(model.requests[1].messages.at(-1).content[0].text).toContain('Your budget is 7 turns');
  expect(model.requests[2].messages[0].content[0].text).toMatch(/\(\d{4}-\d\d-\d\d\) Q: How/);
});

test('the preset `code` reaches its steps at two pages a step', async () => {
  const page = (offset) => ({ tool: 'read_file', args: { path: 'long.txt', offset } });
  const { ask } = await startAgent(({ kind, depth }) =>
    kind === 'step' ? { calls: [page(1 + depth * 190), page(96 + depth * 190)] } : 'The report.',
  );
  expect(await ask({ preset: 'code' })).toMatchObject({ reason: 'steps', steps: 20 });
});

test("a parent sees the words behind a sub-agent's footnotes, and cites them with their context", async () => {
  const { ask } = await startAgent(({ opening, depth, results }) => {
    if (opening === 'Sub')
      return depth === 0
        ? call('read_file', { path: 'README.md' })
        : 'One. <ref src="S1">through a single gateway</ref>';
    if (depth === 0) return call('delegate', { question: 'Sub' });
    return `One. <ref src="S1">${/“(.*)”/.exec(results[0].text)[1]}</ref>`;
  });
  expect((await ask()).citations).toMatchObject([
    { verified: true, location: 'README.md:3', context: 'The shop takes payments through a single gateway.' },
  ]);
});
