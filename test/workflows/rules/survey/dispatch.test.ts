import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { surveyState } from '../../../../src/runs/surveys/setup.js';
import { parseSurveyInput } from '../../../../src/schema/survey.js';
import { NO_SPEND } from '../../../../src/workflows/rules/budget/ledger.js';
import { Dispatcher } from '../../../../src/workflows/rules/survey/dispatch.js';

const { questions } = surveyState(parseSurveyInput({ columns: [{ name: 'Law' }] }), {}).survey;
const spending = (usd) => ({ ...NO_SPEND, usd, output: usd > 0 ? 1 : 0 });
const row = (usd = 0.001) => ({ kind: 'row', row: { status: 'read', cells: [] }, spend: spending(usd) });
const DIED = { kind: 'lost', detail: 'The worker died.', spend: NO_SPEND };
const DROPPED = { ...DIED, dropped: true };
const LIMITED = { kind: 'transient', detail: 'Too many.', spend: NO_SPEND, afterMs: 5000 };

function shardOf(sizes, { budget, ...input } = {}) {
  const dispatcher = new Dispatcher({
    questions,
    concurrency: 8,
    listing: { id: 'list', items: sizes.length },
    next: 0,
    begun: [],
    losses: 0,
    budget: { steps: 1e6, tokens: null, usd: null, seconds: null, ...budget },
    ...input,
  });
  const work = sizes.map((bytes, at) => ({ at, item: { path: `${at}.txt`, hash: `${at}`, bytes } }));
  dispatcher.load({ work, next: sizes.length });
  return dispatcher;
}
const short = (count) => Array(count).fill(100);

function takeAll(dispatcher, now) {
  const taken = [];
  for (let next = dispatcher.take(now); next; next = dispatcher.take(now)) taken.push(next);
  return taken;
}

/** Each wave ends together, a minute later. */
function play(dispatcher, outcomeOf) {
  const waves = [];
  for (let now = 0; !dispatcher.isOver; now += 120_000) {
    const wave = takeAll(dispatcher, now);
    waves.push(wave);
    for (const dispatch of wave) dispatcher.settle(dispatch, outcomeOf(dispatch, wave), now + 60_000);
  }
  return waves;
}

test('what is spent and set aside never passes the cap, and each item is done, begun or passed over', () => {
  const events = fc.array(fc.tuple(fc.nat(), fc.constantFrom('row', 'row', 'more', 'lost'), fc.nat(100)), {
    minLength: 200,
    maxLength: 200,
  });
  const sizes = fc.array(fc.integer({ min: 1, max: 400_000 }), { minLength: 1, maxLength: 30 });
  const property = fc.property(sizes, fc.integer({ min: 1, max: 500 }), events, (sizes, cents, events) => {
    const usd = cents / 100;
    const dispatcher = shardOf(sizes, { budget: { usd } });
    const flying = [];
    const done = [];
    for (const [which, kind, share] of events) {
      flying.push(...takeAll(dispatcher, 0));
      const held = flying.reduce((sum, { grant }) => sum + grant.usd, dispatcher.tally.spend.usd);
      expect(held).toBeLessThanOrEqual(usd + 1e-8);
      const [dispatch] = flying.splice(which % (flying.length || 1), 1);
      if (!dispatch) break;
      const spend = spending((dispatch.grant.usd * share) / 100);
      const needs = { tokens: 1, usd: dispatch.grant.usd * 2 };
      dispatcher.settle(
        dispatch,
        { ...{ row: row(), more: { kind, needs, replies: { a: {} } }, lost: DIED }[kind], spend },
        0,
      );
      if (kind === 'row') done.push(dispatch.at);
    }
    expect(new Set(done).size).toBe(done.length);
    const { begun, short } = dispatcher.result();
    if (!short && dispatcher.isOver) expect(done.length + begun.length + flying.length).toBe(sizes.length);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('an item that is too dear is passed over, and named', () => {
  const dispatcher = shardOf([100, 5_000_000, 100], { budget: { usd: 1 } });
  expect(
    play(dispatcher, () => row())
      .flat()
      .map(({ at }) => at),
  ).toEqual([0, 2]);
  expect(dispatcher.result()).toMatchObject({
    short: 'usd',
    notices: [expect.stringContaining('1.txt was passed over')],
  });
});

test('a step is an item, and time is counted once however many are read at once', () => {
  const capped = shardOf(short(20), { budget: { steps: 11 } });
  play(capped, () => row());
  expect(capped.result()).toMatchObject({ short: 'steps', done: { items: 11 }, next: 11 });

  const timed = shardOf(short(40), { budget: { seconds: 25 } });
  play(timed, () => ({ ...row(), spend: { ...spending(0.001), ms: 10_000 } }));
  expect(timed.result()).toMatchObject({ short: 'time', done: { items: 24 }, spend: { ms: 25_000 } });
});

test('a rate limit is waited out, halves the calls once for all that were in flight, and replies bring them back', () => {
  const dispatcher = shardOf(short(40));
  for (const dispatch of takeAll(dispatcher, 0)) dispatcher.settle(dispatch, LIMITED, 1000);
  expect(takeAll(dispatcher, 5999)).toEqual([]);
  dispatcher.restsUntil = 0;
  expect(play(dispatcher, () => row()).map(({ length }) => length)).toEqual([4, 6, 8, 8, 8, 6]);
});

test('an API that loses every call is paid for few, and no item is given up', () => {
  const dispatcher = shardOf(short(40));
  expect(play(dispatcher, () => DROPPED).map(({ length }) => length)).toEqual([8, 4, 1]);
  expect(dispatcher.result()).toMatchObject({ end: { kind: 'lost' }, done: { items: 0 } });
});

test('an item that kills its worker is given up alone', () => {
  const dispatcher = shardOf(short(8));
  const kills = ({ at, givenUp }) => at === 3 && !givenUp;
  const waves = play(dispatcher, (_, wave) => (wave.some(kills) ? DIED : row()));
  expect(waves.flat().flatMap(({ at, givenUp }) => (givenUp ? at : []))).toEqual([3]);
  expect(dispatcher.result().done.items).toBe(8);
});
