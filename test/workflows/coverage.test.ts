import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { renderReport } from '../../src/client.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';

const startAgent = useAgents({ shareWorker: true });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const ANSWER = 'It retries.<ref src="S1">MAX_RETRIES = 5</ref>';

/** Reads one file whole and one in part, has a sub-agent read a third, and fails on a fourth. */
function script(turn) {
  if (turn.opening === 'Sub') return turn.depth === 0 ? call('read_file', { path: 'README.md' }) : 'Read.';
  if (turn.kind === 'compaction') return ANSWER;
  if (turn.opening.includes('MAX_RETRIES')) return turn.depth === 0 ? call('calculate', { expression: '1' }) : ANSWER;
  const reads = ['src/pay.ts', 'gone.txt'].map((path) => call('read_file', { path }));
  return turn.depth === 0 ? together(...reads, call('delegate', { question: 'Sub' })) : readOn(turn, 150);
}

test('coverage lasts through a sub-agent, a summary and a fork, and the model is shown it with no extra turn', async () => {
  const { start, model, root } = await startAgent(script);
  const run = await start({ maxUsd: 20, contextTokens: 6000 });
  const { coverage } = await run.result();
  const lists = { whole: ['README.md', 'src/pay.ts'], partial: ['long.txt'] };
  expect(coverage).toMatchObject({ files: 3, whole: 2, partial: 1, searched: 0, unopened: 0, unreadable: 0, lists });
  const report = await run.report();
  const summary = report.timeline.find(({ kind }) => kind === 'compaction');
  expect(report.told).toEqual([]);
  const afterSummary = model.requests.find(({ messages }) => JSON.stringify(messages[0]).includes('MAX_RETRIES'));
  expect(JSON.stringify(afterSummary.messages)).toContain('of 3 files: 2 read whole, 1 in part');
  expect(report.timeline[0].calls.at(-1).result.text).toContain('of 3 files: 2 read whole, 0 in part');

  const fork = await run.fork({ at: summary.step + 1 });
  await fork.result();
  writeFileSync(join(root, 'src/pay.ts'), 'export const MAX_RETRIES = 6;');
  const forked = await fork.report();
  expect(forked).toMatchObject({
    coverage,
    forkedFrom: { id: run.id, step: summary.step + 1 },
    sources: report.sources,
    unread: [{ source: 'gone.txt' }],
    subAgents: [{ id: `${run.id}~1.3`, run: { status: 'done' } }],
    citations: [{ verified: true, changed: true }],
    spending: { subAgents: 0 },
  });
  expect((await fork.passage(1)).text).toContain('handlePayment');
  for (const format of ['md', 'html']) {
    const [head] = renderReport(forked, format).split('It retries');
    expect(head).toMatch(/Of 3 files in the folder.*2 read whole, 1 read in part \(\d+% of the lines\)/);
    expect(head).toContain(`A fork of run ${run.id}`);
    expect(head).toContain('has changed or been removed');
  }
});
