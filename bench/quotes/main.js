// `npm run bench:quotes -- FOLDER... [--per-file N] [--show]`. docs/performance.md has the figures.
// Honest quotes are sentences of a second reading (`pdftotext`, LibreOffice, rendered HTML and Markdown), and rows, cells
// and code of the tool's own text. Altered ones have a digit, sign or word changed, are spliced, or take a cut for the
// edge of a word. Code generates every case. `--show` lists those that went wrong.
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { openFileTools } from '../../dist/tools/files/index.js';
import { Root } from '../../dist/tools/files/root.js';
import { diceFor } from '../soak/dice.js';
import * as measure from './measures.js';
import { readSentences } from './readings.js';

const WHOLE_FILE_CHARS = 2_000_000;
/** About 200,000 tokens. */
const CONTEXT_CHARS = 800_000;

const { values, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { 'per-file': { type: 'string', default: '200' }, show: { type: 'boolean' } },
});
const perFile = Number(values['per-file']);
if (!folders.length || !(perFile > 0)) {
  console.error('Give one or more folders of documents and code. --per-file takes a number of sentences.');
  process.exit(2);
}

const dice = diceFor(1, 'quotes');
const rows = new Map();
const documents = [];

async function measureFile(folder, path, readFile) {
  const read = (args, maxChars) =>
    readFile.call({ path, ...args }, { signal: new AbortController().signal, maxChars, progress() {} });
  // The sentences of a file that is refused all count as rejected.
  const whole = await read({}, WHOLE_FILE_CHARS).catch((error) => {
    if (error.name !== 'ToolError') throw error;
    console.error(`Refused: ${error.message}`);
    return { origin: { kind: 'file', path }, text: '' };
  });
  const source = { id: 'S1', ...whole };
  const { kind, sentences } = readSentences(join(folder, path));
  const every = Math.ceil(sentences.length / perFile);
  const document = { kind, source, sentences: sentences.filter((_, index) => index % every === 0) };
  if (source.text) documents.push(document);
  const cases = [
    ...measure.honestQuotes(document),
    ...measure.alteredQuotes(document, dice),
    ...measure.figures(document, dice, 4 * perFile),
  ];
  for await (const outcome of measure.cutQuotes(document, read, dice)) cases.push(outcome);
  for await (const outcome of measure.calculated(document, dice)) cases.push(outcome);
  for (const [row, isWrong, text] of cases) {
    for (const name of new Set([row, row.split(':')[0]])) {
      const [wrong, total] = rows.get(name) ?? [0, 0];
      rows.set(name, [wrong + Number(isWrong), total + 1]);
    }
    if (isWrong && values.show) console.error(`${row} | ${path} | ${text}`);
  }
}

for (const folder of folders.map((name) => resolve(name))) {
  const { tools, close } = openFileTools(new Root(folder, false));
  const readFile = tools.find(({ name }) => name === 'read_file');
  for (const path of readdirSync(folder, { recursive: true }).sort()) {
    if (!statSync(join(folder, path)).isFile()) continue;
    await measureFile(folder, path, readFile).catch((error) => {
      // The second reader cannot open it, so there are no sentences to try.
      if (!error.status) throw error;
      console.error(`Left out: ${path}: ${error.stderr || 'it cannot be read a second way'}`);
    });
  }
  await close();
}

console.log('| Figure | Wrong | Of | Share |\n|---|--:|--:|--:|');
for (const [row, [wrong, total]] of [...rows].sort()) {
  console.log(`| ${row} | ${wrong} | ${total} | ${((100 * wrong) / total).toFixed(2)}% |`);
}
console.log('\n| Citations | Context, characters | ms | Processor ms |\n|--:|--:|--:|--:|');
for (const share of documents.length ? [0.25, 0.5, 1] : []) {
  const [count, chars] = [500 * share, CONTEXT_CHARS * share];
  const { ms, processorMs } = measure.timeCheck(documents, count, chars, dice);
  console.log(`| ${count} | ${chars} | ${ms.toFixed(0)} | ${processorMs.toFixed(0)} |`);
}
