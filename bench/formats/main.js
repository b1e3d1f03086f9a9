// `npm run bench:formats -- FOLDER`: the packed package, installed outside the checkout, finds, reads and cites a
// passage of each file. It exits 1 if no file of some format was cited.
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { startScriptedModel } from '../../dist/testing/index.js';
import { installPackage } from './install.js';
import { citeEach } from './script.js';

const FILES_A_RUN = 10;

const [folder, ...extra] = process.argv.slice(2);
if (!folder || extra.length > 0 || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
  console.error('Usage: npm run bench:formats -- FOLDER');
  process.exit(2);
}
const root = resolve(folder);
const paths = readdirSync(root, { recursive: true })
  .filter((path) => !/(^|\/)\./.test(path) && statSync(join(root, path), { throwIfNoEntry: false })?.isFile())
  .sort();
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

async function citeFiles(dogged, batch) {
  const { script, outcomes } = citeEach(batch);
  const model = await startScriptedModel(script);
  const args = ['run', 'Cite a passage of each file.', '--root', root, '--max-usd', '100', '--json'];
  const { citations } = JSON.parse((await dogged(args, model.env).finally(() => model.close())).stdout);
  return batch.map((path) => {
    const { source, problem } = outcomes.get(path);
    const citation = citations.find((one) => one.source === source);
    if (citation?.verified && citation.location.startsWith(`${path}:`)) return { path, ocr: citation.ocr };
    return { path, problem: problem ?? `its quote failed: ${JSON.stringify(citation)}` };
  });
}

function printResults(results, { tarball, installed, largest }) {
  const formatOf = ({ path }) => extname(path).toLowerCase() || 'no extension';
  console.log('| Format | Files | Cited | Of those, by OCR |\n| --- | --- | --- | --- |');
  for (const format of [...new Set(results.map(formatOf))].sort()) {
    const files = results.filter((result) => formatOf(result) === format);
    const cited = files.filter(({ problem }) => !problem);
    console.log(`| ${format} | ${files.length} | ${cited.length} | ${cited.filter(({ ocr }) => ocr).length} |`);
    if (cited.length === 0) process.exitCode = 1;
  }
  const failed = results.filter(({ problem }) => problem);
  console.log(`\nCited ${results.length - failed.length} of ${results.length} files.`);
  for (const { path, problem } of failed) console.log(`- ${path}: ${problem}`);
  console.log(`\nThe tarball is ${megabytes(tarball)}, and ${megabytes(installed)} installed with its dependencies.`);
  console.log(`Largest: ${largest.map(({ name, bytes }) => `${name} ${megabytes(bytes)}`).join(', ')}.`);
}

const scratch = mkdtempSync(join(tmpdir(), 'dogged-formats-'));
try {
  console.error('Packing and installing.');
  const { project, bin, size } = await installPackage(scratch);
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC_|OPENAI_|TEMPORAL_|OTEL_|NODE_PATH)/.test(name),
  );
  const own = { DOGGED_HOME: join(scratch, 'home'), XDG_CACHE_HOME: join(scratch, 'cache'), DOGGED_EMBEDDINGS: 'off' };
  const dogged = (args, env) =>
    promisify(execFile)(bin, args, { cwd: project, env: { ...Object.fromEntries(inherited), ...own, ...env } });
  console.error(`Indexing ${paths.length} files.`);
  await dogged(['index', '--root', root]);
  const results = [];
  try {
    for (let at = 0; at < paths.length; at += FILES_A_RUN) {
      results.push(...(await citeFiles(dogged, paths.slice(at, at + FILES_A_RUN))));
    }
  } finally {
    await dogged(['down']);
  }
  printResults(results, size);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
