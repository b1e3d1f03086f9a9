import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readExecution } from '../../../src/runs/history/reading.js';
import { useAgents } from '../../support/agent.js';
import { call, readOn } from '../../support/shop.js';
import { SEEDED } from '../../support/state.js';

const startAgent = useAgents();
const readme = call('read_file', { path: 'README.md' });
const QUOTE = '<ref src="S1">takes payments through a single gateway</ref>';

const MOVES = {
  read: (turn) => readOn(turn),
  wide: (turn) => ({ text: 'Looking.', calls: [readme, readOn(turn), call('nope', {})].flatMap(({ calls }) => calls) }),
  repeat: () => readme,
  delegate: () => call('delegate', { question: 'Sub' }),
  steer: (turn, run) => run.steer(`Steer ${turn.index}.`).then(() => readme),
  empty: () => '',
  cut: () => ({ text: 'Cut', stopReason: 'max_tokens' }),
  paused: () => ({ text: 'Paused', stopReason: 'pause_turn' }),
  lost: () => ({ text: 'Lost halfway.', fault: 'drop' }),
  overflow: () => ({ status: 400, message: 'prompt is too long' }),
  misquote: () => '<cite src="S1">no such words anywhere</cite>',
};

/** What `extend` and `fork` start afresh is not in history. */
const kept = ({
  controls: _controls,
  trouble: _trouble,
  draft: _draft,
  replaceable: _parts,
  reviews: _reviews,
  notices: _notices,
  ...state
}) => JSON.parse(JSON.stringify(state));

test('the state that is rebuilt from history is the one that the workflow holds', async () => {
  let play;
  const { start, client } = await startAgent(
    (turn) => (turn.kind === 'step' && turn.opening !== 'Sub' ? play(turn) : `Found. ${QUOTE}`),
    {
      worker: { temporal: { interceptors: { workflowModules: [resolve('test/runs/history/live-state.ts')] } } },
    },
  );
  const options = fc.record({
    maxSteps: fc.integer({ min: 2, max: 12 }),
    contextTokens: fc.constantFrom(3500, 150_000, 150_000),
  });
  const moves = fc.array(fc.constantFrom(...Object.keys(MOVES)), { minLength: 3, maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(moves, options, async (planned, chosen) => {
      const rest = [...planned];
      const started = start({ ...chosen, maxUsd: 20 });
      play = async (turn) => MOVES[rest.shift()]?.(turn, await started) ?? `Done. ${QUOTE}`;
      const { id } = await (await started).result();
      const { state } = await readExecution(client, { workflowId: id });
      expect(kept(state)).toEqual(kept(await client.workflow.getHandle(id).query('live state')));
    }),
    { ...SEEDED, numRuns: 14, endOnFailure: true },
  );
}, 180_000);
