// `npm run bench:console [-- --runs N --steps N --viewers N --samples N --keep FOLDER]`.
// docs/performance.md has the method.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { PAGES, shareLive, shareStored, timePage } from './measures.js';
import { openStage } from './stage.js';
import { fillStore } from './store.js';

const LIVE_STEPS = 100;

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '10000' },
    steps: { type: 'string', default: '1000' },
    viewers: { type: 'string', default: '50' },
    samples: { type: 'string', default: '3' },
    keep: { type: 'string' },
  },
});
const [runs, steps, viewers, samples] = [values.runs, values.steps, values.viewers, values.samples].map(Number);
if (![runs - 50, steps - 30, viewers - 1, samples - 1].every((spare) => Number.isInteger(spare) && spare >= 0)) {
  console.error('--runs takes a count from 50, --steps from 30, and --viewers and --samples from 1.');
  process.exit(2);
}

async function timed(what, work) {
  const start = performance.now();
  process.stderr.write(`${what}... `);
  const value = await work();
  console.error(`${((performance.now() - start) / 1000).toFixed(0)} s`);
  return value;
}

const rows = [];
const addRow = (figure, measured, goal = '', met) =>
  rows.push({ figure, measured, target: goal, result: goal && (met ? 'met' : 'MISSED') });

async function addPage(figure, page, { hasTarget = true, count = samples } = {}) {
  const seconds = [];
  await timed(figure, async () => {
    while (seconds.length < count) seconds.push(await timePage(stage, page, steps));
  });
  const slowest = Math.max(...seconds);
  addRow(figure, `${seconds.map((each) => each.toFixed(2)).join(', ')} s`, hasTarget ? 'under 1 s' : '', slowest < 1);
}

async function addSharing(figure, measure) {
  const cost = await timed(figure, measure);
  const ratio = cost.viewers / cost.reader;
  addRow(
    figure,
    `${ratio.toFixed(2)} of one reader's ${(cost.reader / 1e6).toFixed(1)} MB`,
    'at most 1.5',
    ratio <= 1.5,
  );
}

const home = values.keep ? resolve(values.keep, `${runs}-${steps}`) : mkdtempSync(join(tmpdir(), 'dogged-bench-'));
const filled = join(home, 'filled');
const stage = await openStage(home);
async function close() {
  await stage.close();
  if (!values.keep || !existsSync(filled)) rmSync(home, { recursive: true });
}
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => close().finally(() => process.exit(130)));
try {
  if (!existsSync(filled)) await stage.withServer(() => fillStore(stage, { runs, steps }, timed));
  writeFileSync(filled, '');
  await addPage(`The list's first page, of ${runs} runs`, PAGES.list);
  rmSync(join(home, 'lists'), { recursive: true, force: true });
  await addPage('The first search ever, with no saved list', PAGES.search, { hasTarget: false, count: 1 });
  await addPage('A search that matches no run', PAGES.search);
  await addPage('A search that matches the oldest run', PAGES.searchOld);
  await addPage(`The report of a ${steps}-step run`, PAGES.report);
  await addPage('Its latest steps', PAGES.steps);
  await addSharing(`${viewers} viewers of that run`, () => shareStored(stage, steps, viewers));
  await addSharing(`${viewers} viewers of a live run`, () => shareLive(stage, Math.min(steps, LIVE_STEPS), viewers));
} finally {
  await close();
}
console.table(rows);
