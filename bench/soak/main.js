// Seeded random faults over many runs. Exits with 1 if any run breaks a promise of docs/budgets.md.
// docs/performance.md has the method.
import { once, setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { Command, InvalidArgumentError, Option } from 'commander';
import { startServer, stopServer } from '../../dist/platform/temporal/embedded/server.js';
import { diceFor } from './dice.js';
import { estimatesOf } from './estimates.js';
import { startFleet } from './havoc.js';
import { operateTree } from './operator.js';
import { finished, openRig } from './rig.js';
import { disturbedRun, makePlans, violationsOf } from './runs.js';
import { printSummary, Tally } from './summary.js';
import { disturbedSurvey, writeItems } from './surveys.js';

/** How many runs of each kind go at once, and the pause after a process fault, which takes the most processor time. */
const MIXES = {
  all: { plainRuns: 3, treeRuns: 7, surveyRuns: 1, calmMs: 3000 },
  crashes: { plainRuns: 8, treeRuns: 0, surveyRuns: 1, calmMs: 0 },
  surveys: { plainRuns: 0, treeRuns: 0, surveyRuns: 4, calmMs: 3000 },
};
const MINUTES_TO_FINISH = 5;

function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const { seed, mix, faults, kills, minutes } = new Command('soak')
  .option('--seed <text>', 'chooses the runs and the faults', '1')
  .addOption(new Option('--mix <name>', 'which runs and faults').choices(Object.keys(MIXES)).default('all'))
  .option('--faults <count>', 'stop after this many faults', positive, 1000)
  .option('--kills <count>', 'or after this many SIGKILLs of a worker', positive, 200)
  .option('--minutes <count>', 'or after this long', positive, 30)
  .parse()
  .opts();

async function soak(rig, env) {
  const { plainRuns, treeRuns, surveyRuns, calmMs } = MIXES[mix];
  const fleet = await startFleet(rig, env, writeItems(join(env.DOGGED_HOME, 'items')));
  const plans = makePlans(diceFor(seed, 'plans'));
  const twins = await Promise.all(plans.map((plan) => rig.startRun(plan).then(finished)));
  const tally = new Tally();
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const runs = [];
  const users = [];
  const surveys = [];
  let open = 0;

  function count(kind, name) {
    tally.count(kind, name);
    if (kind !== 'Command' && tally.faults % 100 === 0) console.error(`${tally.faults} faults`);
    if (tally.faults >= faults || tally.times('Process', 'SIGKILL') >= kills) over.abort();
  }
  const context = { count, hurry: over.signal, withServer: fleet.withServer, wasFrozen: fleet.wasFrozen };

  /** Keeps `atOnce` runs going, and numbers them. */
  function keepRunning(atOnce, runOne) {
    let begun = 0;
    return Array.from({ length: atOnce }, async () => {
      open++;
      while (!over.signal.aborted) await runOne(begun++);
      open--;
    });
  }

  async function keepStriking() {
    const dice = diceFor(seed, 'faults');
    while (!over.signal.aborted) {
      count('Process', await fleet.strike(dice));
      await sleep(calmMs);
    }
  }

  setTimeout(() => over.abort(), minutes * 60_000).unref();
  const work = Promise.all([
    keepStriking(),
    ...keepRunning(plainRuns, async (number) => {
      runs.push(await disturbedRun(rig, plans[number % plans.length], diceFor(seed, number), context));
    }),
    ...keepRunning(treeRuns, async (number) => {
      users.push(...(await operateTree(rig, (name) => diceFor(seed, `tree ${number} ${name}`), context)));
    }),
    ...keepRunning(surveyRuns, async (number) => {
      surveys.push(await disturbedSurvey(rig, diceFor(seed, `survey ${number}`), context));
    }),
  ]);
  const overdue = once(over.signal, 'abort').then(() => sleep(MINUTES_TO_FINISH * 60_000, undefined, { ref: false }));
  await Promise.race([work, overdue]);

  const crashes = await fleet.drain();
  const trees = [];
  for (const user of users) trees.push(await user.finalAudit());
  const violations = [
    ...(open > 0 ? [`${open} runs were open ${MINUTES_TO_FINISH} minutes after the faults`] : []),
    ...crashes,
    ...runs.flatMap((run) => violationsOf(run, twins[plans.indexOf(run.plan)])),
    ...[...trees, ...surveys].flatMap((each) => each.violations),
  ];
  const estimates = (await Promise.all(runs.map(({ run }) => estimatesOf(rig.client, run.id)))).flat();
  printSummary({ seed, tally, runs, trees, surveys, estimates, violations });
  return violations.length === 0 ? 0 : 1;
}

const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => resolve(130));
});
const env = { ...process.env, DOGGED_HOME: mkdtempSync(join(tmpdir(), 'dogged-soak-')) };
let rig;
let exitCode;
try {
  const { address } = await startServer({ env, onNotice: console.error });
  // It is never closed: a call that is waiting to be retried would throw from its timer, ahead of the clean-up.
  rig = await openRig(await Connection.connect({ address }));
  exitCode = await Promise.race([soak(rig, env), interrupted]);
} finally {
  await rig?.close();
  await stopServer(env);
  if (exitCode === 1) console.log(`The runs are kept in DOGGED_HOME=${env.DOGGED_HOME}`);
  else rmSync(env.DOGGED_HOME, { recursive: true });
}
process.exit(exitCode);
