// Seeded random faults over many runs. Exits with 1 if any run breaks a promise of docs/durability.md.
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { Command, InvalidArgumentError } from 'commander';
import { startServer, stopServer } from '../../dist/temporal/embedded/server.js';
import { diceFor } from './dice.js';
import { startFleet } from './havoc.js';
import { finished, openRig } from './rig.js';
import { disturbedRun, makePlans, violationsOf } from './runs.js';

const RUNS_AT_ONCE = 8;
const MINUTES_TO_FINISH = 5;

function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const { seed, kills, minutes } = new Command('soak')
  .option('--seed <text>', 'chooses the runs and the faults', '1')
  .option('--kills <count>', 'stop after this many SIGKILLs of a worker', positive, 200)
  .option('--minutes <count>', 'or after this long', positive, 30)
  .parse()
  .opts();

const faults = {};
const count = (name) => {
  faults[name] = (faults[name] ?? 0) + 1;
};

async function soak(rig, env) {
  const fleet = await startFleet(rig, env);
  const plans = makePlans(diceFor(seed, 'plans'));
  const twins = await Promise.all(plans.map((plan) => rig.startRun(plan).then(finished)));
  const runs = [];
  let begun = 0;
  const over = new AbortController();
  setMaxListeners(0, over.signal);

  async function keepRunning() {
    while (!over.signal.aborted) {
      const number = begun++;
      const plan = plans[number % plans.length];
      runs.push(await disturbedRun(rig, plan, diceFor(seed, number), { count, hurry: over.signal }));
    }
  }

  async function keepStriking() {
    const dice = diceFor(seed, 'faults');
    for (const end = Date.now() + minutes * 60_000; (faults.SIGKILL ?? 0) < kills && Date.now() < end; ) {
      const fault = await fleet.strike(dice);
      count(fault);
      if (fault === 'SIGKILL' && faults.SIGKILL % 10 === 0)
        console.error(`${faults.SIGKILL} kills, ${runs.length} runs`);
    }
    over.abort();
    await sleep(MINUTES_TO_FINISH * 60_000, undefined, { ref: false });
  }

  await Promise.race([Promise.all(Array.from({ length: RUNS_AT_ONCE }, keepRunning)), keepStriking()]);
  const violations = [
    ...(begun > runs.length
      ? [`${begun - runs.length} runs were open ${MINUTES_TO_FINISH} minutes after the faults`]
      : []),
    ...(await fleet.drain()),
    ...runs.flatMap((run) => violationsOf(run, twins[plans.indexOf(run.plan)])),
  ];
  return { runs, violations };
}

function report({ runs, violations }) {
  const total = (of) => runs.reduce((sum, run) => sum + Number(of(run)), 0);
  const dollars = (of) => `$${total(of).toFixed(2)}`;
  const rows = {
    Seed: seed,
    Machine: `${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}`,
    Minutes: (process.uptime() / 60).toFixed(1),
    Faults: Object.entries(faults)
      .map(([name, times]) => `${times} × ${name}`)
      .join(', '),
    Runs: `${runs.length}, with ${total(({ requests }) => requests.length)} requests`,
    'Compared with a twin': total(({ hasTwin }) => hasTwin),
    'Under a tight cap': total(({ plan }) => plan.capped === true),
    'Told of an unknown outcome': total(({ plan, hasTwin }) => !plan.capped && !hasTwin),
    Billed: dollars(({ model }) => model.bill.usd),
    Booked: `${dollars(({ result }) => result.usd)}, of which ${dollars(({ result }) => result.estimatedUsd)} estimated`,
    Violations: violations.length,
  };
  for (const [name, value] of Object.entries(rows)) console.log(`${name}: ${value}`);
  for (const violation of violations) console.log(violation);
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
  exitCode = await Promise.race([soak(rig, env).then(report), interrupted]);
} finally {
  await rig?.close();
  await stopServer(env);
  if (exitCode === 1) console.log(`The runs are kept in DOGGED_HOME=${env.DOGGED_HOME}`);
  else rmSync(env.DOGGED_HOME, { recursive: true });
}
process.exit(exitCode);
