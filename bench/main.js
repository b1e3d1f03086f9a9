// `npm run bench [-- BEIR_FOLDER --only PART,PART --steps N --long N --runs N --files N --pdfs N --baseline CHECKOUT]`.
// `--vectors FOLDER` keeps one collection's files and the local model's vectors for the next time.
// docs/performance.md has the method.
import { parseArgs } from 'node:util';
import * as fleet from './fleet.js';
import * as measure from './measures.js';
import { openRig } from './rig.js';
import { isBeirFolder } from './search/collection.js';
import { searchParts } from './search/parts.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    steps: { type: 'string', default: '1000' },
    long: { type: 'string', default: '10000' },
    runs: { type: 'string', default: '1000' },
    files: { type: 'string', default: '50000' },
    pdfs: { type: 'string', default: '2000' },
    baseline: { type: 'string' },
    vectors: { type: 'string' },
    only: { type: 'string' },
  },
});
const [steps, longSteps, runs, files, pdfs] = [values.steps, values.long, values.runs, values.files, values.pdfs].map(
  Number,
);
const [beir] = positionals;
const systems = [];
const fleets = [];
const targets = [];
const target = (figure, measured, goal, met) => targets.push([figure, measured, goal, met ? 'met' : 'MISSED']);
const fixed = (value, digits = 0) => value?.toFixed(digits) ?? '';

function addSystem(name, { steps, ended, bytes, ms, firstMs, lastMs, peakMiB }) {
  const outcome = ended === 'TERMINATED' ? `terminated after ${steps}` : `${steps}`;
  systems.push([
    name,
    outcome,
    fixed(bytes / 1e6, 1),
    fixed(ms, 1),
    fixed(firstMs, 1),
    fixed(lastMs, 1),
    fixed(peakMiB),
  ]);
}

function addRatio(figure, ratio, most) {
  target(figure, fixed(ratio, 2), `at most ${most}`, ratio <= most);
}

const parts = {
  async length(rig) {
    // A machine's speed drifts, so the floor is measured on both sides of our run.
    const before = await measure.floor(rig, steps);
    const ours = await measure.long(rig, steps);
    const after = await measure.floor(rig, steps);
    addSystem('Floor, before', before);
    addSystem('Floor, after', after);
    addSystem('Textbook', await measure.textbook(rig, steps));
    addSystem('dogged', ours);
    addRatio(`History over tool output, ${steps} steps`, ours.ratio, 3.2);
    addRatio("Time a step over the floor's", (2 * ours.ms) / (before.ms + after.ms), 1.5);
    addRatio('Last 100 steps over the first 100', ours.lastMs / ours.firstMs, 1.3);
    target(`Worker memory, ${steps} steps`, `${fixed(ours.peakMiB)} MiB`, 'under 400 MiB', ours.peakMiB < 400);
    if (longSteps === 0) return;
    const long = await measure.long(rig, longSteps);
    addSystem('dogged', long);
    addRatio(`History over tool output, ${longSteps} steps`, long.ratio, 3.2);
    addRatio(`Worker memory, ${longSteps} over ${steps} steps`, long.peakMiB / ours.peakMiB, 1.25);
  },

  async recovery(rig) {
    const killSteps = [20, steps / 2];
    for (const [index, seconds] of (await measure.recovery(rig, killSteps)).entries()) {
      target(
        `SIGKILL to the next step, at step ${killSteps[index]}`,
        `${fixed(seconds, 1)} s`,
        'under 10 s',
        seconds < 10,
      );
    }
  },

  async cache(rig) {
    for (const calls of [1, 30]) {
      const share = await measure.cacheShare(rig, 100, calls);
      target(
        `Input read from the cache, 100 steps of ${calls}`,
        `${fixed(share * 100, 1)}%`,
        'at least 95%',
        share >= 0.95,
      );
    }
  },

  async crowd(rig) {
    const { rate, floorRate, retried, timeouts } = await fleet.crowd(rig, 100, 20);
    const rates = `${fixed(rate / floorRate, 2)} (${fixed(rate, 1)} to ${fixed(floorRate, 1)})`;
    target("100 runs at once: steps a second over the floor's", rates, 'at least 0.6', rate / floorRate >= 0.6);
    target('100 runs at once: activities retried', `${retried}`, 'none', retried === 0);
    target('100 runs at once: workflow task time-outs a step', fixed(timeouts, 3), 'under 0.02', timeouts < 0.02);
  },

  async library(rig) {
    const { peakMiB } = await measure.long(rig, steps, { kind: 'library' });
    target(`Memory of a createWorker worker, ${steps} steps`, `${fixed(peakMiB)} MiB`, 'under 350 MiB', peakMiB < 350);
  },

  async throng(rig) {
    const { seconds, retried, estimatedUsd, peakMiB } = await fleet.throng(rig, runs, 5, 3000);
    const figure = `${runs} runs at once, all done in ${fixed(seconds)} s`;
    target(`${figure}: retried; estimated`, `${retried}; $${estimatedUsd}`, 'none', retried + estimatedUsd === 0);
    target(`${figure}: worker memory`, `${fixed(peakMiB)} MiB`, 'under 1 GiB', peakMiB < 1024);
  },

  async fleet(rig) {
    const eager = { 'system.enableActivityEagerExecution': true };
    const quick = { runs: 1, steps: 100, modelMs: 0 };
    const slow = { runs: 6, steps: 5, modelMs: 20_000 };
    const flags = ['--heartbeat-timeout', '60s'];
    const cases = {
      'Default server, instant model': quick,
      'Eager activities, instant model': { ...quick, settings: eager },
      'Default server, 20 s model': slow,
      'The same with --heartbeat-timeout 60s': { ...slow, flags },
    };
    let cost;
    for (const [name, options] of Object.entries(cases)) {
      cost = await fleet.stepCost(rig, options);
      fleets.push([name, fixed(cost.ms), fixed(cost.queries, 2), fixed(cost.heartbeats, 1), fixed(cost.actions, 1)]);
    }
    target('Actions a step, 20 s model, with that setting', fixed(cost.actions, 1), 'at most 8', cost.actions <= 8);
  },

  ...searchParts({ beir, files, pdfs, baseline: values.baseline, vectors: values.vectors }, target),
};

function printTable(heading, rows) {
  if (rows.length === 0) return;
  const widths = heading.map((_, column) => Math.max(...[heading, ...rows].map((row) => row[column].length)));
  const lines = [heading, widths.map((width) => '-'.repeat(width)), ...rows];
  console.log(
    `${lines.map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`).join('\n')}\n`,
  );
}

const chosen = values.only?.split(',') ?? Object.keys(parts);
if (!(steps >= 100 && steps % 2 === 0 && longSteps >= 0) || !chosen.every((name) => Object.hasOwn(parts, name))) {
  console.error(`--steps takes an even number from 100, --long a number, and --only some of ${Object.keys(parts)}.`);
  process.exit(2);
}
if (![runs, files, pdfs].every((count) => Number.isInteger(count) && count > 0) || (beir && !isBeirFolder(beir))) {
  console.error(
    '--runs, --files and --pdfs take counts. A BEIR folder has corpus.jsonl, queries.jsonl and qrels/test.tsv.',
  );
  process.exit(2);
}
const rig = await openRig();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => rig.close().finally(() => process.exit(130)));
try {
  for (const name of chosen) {
    console.error(`Measuring ${name}...`);
    await parts[name](rig);
  }
} finally {
  await rig.close();
}
printTable(['System', 'Steps', 'Stored MB', 'ms a step', 'First 100', 'Last 100', 'Worker MiB'], systems);
printTable(['Three workers', 'ms a step, without the model', 'Queries', 'Heartbeats', 'Actions'], fleets);
printTable(['Figure', 'Measured', 'Target', 'Result'], targets);
