// `npm run bench:survey -- FOLDER` measures a survey with a scripted model. With `--max-usd`, it scores a real one instead,
// and exits 1 if the money runs out. The folder has CUAD's `contracts/`, `questions.json` (by name) and `labels.json` (by
// file and name, with `clauses`), or is in BEIR's layout. docs/performance.md has the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { requireCredentials } from '../../dist/models/providers/anthropic/index.js';
import { openRig } from '../rig.js';
import { isBeirFolder } from '../search/collection.js';
import { isCuadFolder, readCollection } from './collection.js';
import * as measure from './measures.js';
import { scoreGrid } from './score.js';

const USAGE =
  'Usage: npm run bench:survey -- CUAD_OR_BEIR_FOLDER [--only clauses,throughput,scale] [--calls 1920] [--items 100000] [--misses]\n' +
  '   or: npm run bench:survey -- CUAD_FOLDER --max-usd 5 [--model ID]';

const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const showShare = (count, among) =>
  `${count} of ${among}${among > 0 ? ` (${((100 * count) / among).toFixed(1)}%)` : ''}`;

function target(figure, measured, goal = '', isMet = undefined) {
  printRow(figure, measured, goal, goal && (isMet ? 'met' : 'MISSED'));
  if (goal && !isMet) process.exitCode = 1;
}

const parts = {
  async clauses(rig, collection, _scratch, { misses }) {
    const { judged, reading, withReview, raw, usd, estimate } = await measure.clauses(rig, collection);
    const inText = judged.filter(({ isInText }) => isInText);
    const reached = inText.filter(({ isVerified }) => isVerified).length;
    target('Labelled clauses that are in the text', showShare(inText.length, judged.length));
    target(
      'Of those, verified in the grid',
      showShare(reached, inText.length),
      'at least 98%',
      reached >= 0.98 * inText.length,
    );
    target(
      'Input tokens over those of each item and its prompt, once',
      reading.toFixed(3),
      'at most 1.2',
      reading <= 1.2,
    );
    target('The same with the reviews, and their prompts', withReview.toFixed(3), 'at most 1.2', withReview <= 1.2);
    target('The same with the reviews, and not their prompts', raw.toFixed(3));
    target(
      'Cost; estimated as likely; at worst',
      [usd, estimate.likelyUsd, estimate.worstUsd].map((usd) => `$${usd.toFixed(2)}`).join('; '),
    );
    for (const { item, clause, isVerified } of misses ? inText : [])
      if (!isVerified) console.error(`${item}: ${JSON.stringify(clause)}`);
  },

  async throughput(rig, collection, scratch, { calls }) {
    const { loop, survey } = await measure.throughput(rig, collection, scratch, Number(calls));
    const figure = `Throughput over a bare loop's, ${measure.AT_ONCE} calls of ${measure.MODEL_MS / 1000} s at once`;
    target(
      figure,
      `${(survey / loop).toFixed(2)} (${survey.toFixed(1)} and ${loop.toFixed(1)} a second)`,
      'at least 0.85',
      survey / loop >= 0.85,
    );
  },

  async scale(rig, collection, scratch, { items }) {
    const { read, seconds, earlyMiB, peakMiB, overhead } = await measure.scale(rig, collection, scratch, Number(items));
    target('Short items read', `${read} in ${seconds.toFixed(0)} s`, items, read === Number(items));
    target('Worker memory', `${peakMiB.toFixed(0)} MiB`, 'under 600 MiB', peakMiB < 600);
    target(
      'Worker memory at the end, over that after a fifth',
      (peakMiB / earlyMiB).toFixed(2),
      'at most 1.25',
      peakMiB / earlyMiB <= 1.25,
    );
    target('History for each item, beyond its cells', `${overhead.toFixed(0)} bytes`, 'under 3,000', overhead < 3000);
  },
};

async function scoreModel(rig, { root, columns, labels }, { model, 'max-usd': maxUsd }) {
  await rig.withSurveys({ root }, async ({ dogged }) => {
    const run = await dogged.survey({ columns, model, maxUsd: Number(maxUsd) });
    // A parked survey would wait for a person.
    for await (const _event of run.follow()) if ((await run.status()).status === 'waiting') await run.cancel();
    const { status, detail, answer, usd } = await run.result();
    for (const [name, count, among] of scoreGrid((await run.report()).survey.rows, labels))
      target(name, showShare(count, among));
    console.log(`\n${answer} It cost $${usd.toFixed(2)}.`);
    if (status === 'done') return;
    console.error(`The survey ended as ${status}. ${detail ?? ''}`);
    process.exitCode = 1;
  });
}

async function readSettings() {
  const text = (value) => ({ type: 'string', ...(value && { default: value }) });
  const options = {
    only: text(Object.keys(parts).join()),
    calls: text('1920'),
    items: text('100000'),
    misses: { type: 'boolean' },
    'max-usd': text(),
    model: text(),
  };
  const {
    values,
    positionals: [folder = ''],
  } = parseArgs({ allowPositionals: true, options });
  const isReal = values['max-usd'] !== undefined || values.model !== undefined;
  const numbers = [values.calls, values.items, ...(isReal ? [values['max-usd']] : [])].map(Number);
  const isKnown =
    values.only.split(',').every((name) => name in parts) && numbers.every((number) => number > 0 && number < Infinity);
  if (!isKnown || !(isCuadFolder(folder) || (!isReal && isBeirFolder(folder)))) throw new Error(USAGE);
  if (isReal) await requireCredentials();
  return { folder, values, isReal };
}

const { folder, values, isReal } = await readSettings().catch(({ message }) => {
  console.error(message);
  process.exit(2);
});
const scratch = mkdtempSync(join(tmpdir(), 'dogged-bench-survey-'));
const rig = await openRig();
try {
  const collection = await readCollection(folder, scratch);
  printRow('Figure', 'Measured', 'Target', '');
  printRow('---', '---', '---', '---');
  if (isReal) await scoreModel(rig, collection, values);
  else for (const name of values.only.split(',')) await parts[name](rig, collection, scratch, values);
} finally {
  await rig.close();
  rmSync(scratch, { recursive: true });
}
