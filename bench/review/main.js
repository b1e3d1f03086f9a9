// `npm run bench:review -- FOLDER [--max-usd 1] [--model ID]` measures the review with the real API, against the labels
// that SciFact's annotators gave (Wadden et al., 2020). The folder has `corpus.jsonl`, and the authors' `claims_dev.jsonl`
// or a `claims.jsonl` of `claim`, `doc_id`, `label` and `rationales`. A claim's evidence is its first rationale, or else
// the sentence that shares most words with it. If the money runs out, it scores what it has and exits 1.
import { parseArgs } from 'node:util';
import { DEFAULT_HELPER_MODEL, describeModel } from '../../dist/models/catalog.js';
import { requireCredentials } from '../../dist/models/providers/anthropic/index.js';
import { REVIEWS } from '../../dist/schema/names.js';
import { readClaims, VERDICTS } from './claims.js';
import { judge } from './judge.js';

const USAGE = 'Usage: npm run bench:review -- SCIFACT_FOLDER [--max-usd 1] [--model ID]';

async function readSettings() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { 'max-usd': { type: 'string', default: '1' }, model: { type: 'string', default: DEFAULT_HELPER_MODEL } },
  });
  const maxUsd = Number(values['max-usd']);
  const model = describeModel(values.model);
  if (positionals.length !== 1) throw new Error(USAGE);
  if (!(maxUsd > 0 && maxUsd < Infinity)) throw new Error('--max-usd must be a positive number, such as 0.50.');
  if (!model.prices) throw new Error(`No price is known for ${model.id}, so its cost cannot be capped.`);
  const claims = await readClaims(positionals[0]);
  await requireCredentials();
  return { claims, model, maxUsd };
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

function printShare(name, among, counts) {
  const count = among.filter(counts).length;
  const percent = among.length > 0 ? ` (${((100 * count) / among.length).toFixed(1)}%)` : '';
  console.log(`${name}: ${count} of ${among.length}${percent}`);
}

function printScores(judged) {
  const header = ['Label', ...REVIEWS, 'no verdict'];
  printRow(header);
  printRow(header.map(() => '---'));
  for (const label of Object.keys(VERDICTS)) {
    const count = (verdict) => judged.filter((one) => one.label === label && one.verdict === verdict).length;
    printRow([label, ...[...REVIEWS, undefined].map(count)]);
  }
  const sound = judged.filter(({ label }) => label === 'SUPPORT');
  const unsound = judged.filter(({ label }) => label !== 'SUPPORT');
  const isQuestioned = ({ verdict }) => verdict && verdict !== 'supported';
  console.log();
  printShare('Verdicts that match the label', judged, ({ label, verdict }) => VERDICTS[label] === verdict);
  printShare('Claims without support that are questioned', unsound, isQuestioned);
  printShare('Supported claims that are questioned', sound, isQuestioned);
}

const { claims, model, maxUsd } = await readSettings().catch(({ message }) => {
  console.error(message);
  process.exit(2);
});
console.error(`Asking ${model.id} about ${claims.length} claims, for at most $${maxUsd}.`);
const { judged, usd, stopped } = await judge(claims, { model, maxUsd });
if (judged.length > 0) printScores(judged);
console.log(`${model.id} reviewed ${judged.length} of ${claims.length} claims for $${usd.toFixed(4)}.`);
if (stopped) {
  console.error(`Stopped early. ${stopped}`);
  process.exitCode = 1;
}
