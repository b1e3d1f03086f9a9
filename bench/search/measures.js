import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { pathOf, toPdf, writeFiles } from './collection.js';
import { withEmbeddingsServer } from './embeddings.js';
import { withWorker } from './worker.js';

const MARKER = 'xylophonist';
const TIMED_QUERIES = 50;

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
const discountedGain = (gains) => gains.slice(0, 10).reduce((sum, gain, rank) => sum + gain / Math.log2(rank + 2), 0);
const repeated = (documents, length) => Array.from({ length }, (_, index) => documents[index % documents.length].text);

/** Calls a tool until it no longer says that files or vectors are waiting. */
async function untilComplete(worker, tool, args) {
  const started = performance.now();
  for (let calls = 1; ; calls++) {
    const output = await worker.call(tool, args);
    if (/by words only/.test(output.note)) throw new Error(output.note);
    if (/by meaning covers/.test(output.note)) await sleep(2000);
    else if (!/not (indexed yet|converted to text yet|reached in time)/.test(output.note)) {
      return { ...output, calls, ms: performance.now() - started };
    }
  }
}

/** nDCG@10 of the files in the order in which the tool's text shows them. */
export function relevance(rig, { documents, queries }, options) {
  const measure = async (worker) => {
    writeFiles(worker.root, repeated(documents, documents.length), 'txt');
    const ids = new Map(documents.map(({ id }, index) => [pathOf(index, 'txt'), id]));
    let sum = 0;
    for (const { text: query, gains } of queries) {
      const { text } = await untilComplete(worker, 'search_files', { query });
      const ranked = [...new Set(text.match(/^[^:\n]+/gm))].map((path) => gains.get(ids.get(path)) ?? 0);
      sum += discountedGain(ranked) / discountedGain([...gains.values()].sort((a, b) => b - a));
    }
    return sum / queries.length;
  };
  return withWorker(rig, measure, options);
}

/** The floor: texts that are already in memory go into one table, in one transaction. */
function bareLoad(path, texts) {
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  const database = new Database(path);
  database.exec("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = 'porter unicode61 remove_diacritics 2')");
  const insert = database.prepare('INSERT INTO texts VALUES (?)');
  database.transaction(() => {
    for (const text of texts) insert.run([text]);
  })();
  database.close();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { ms: performance.now() - started, cpuMs: (user + system) / 1000 };
}

export function scale(rig, { documents, queries }, files) {
  return withWorker(rig, async (worker) => {
    const texts = repeated(documents, files);
    writeFiles(worker.root, texts, 'txt');
    const bare = bareLoad(join(worker.root, '../bare.db'), texts);
    const withCpu = async (work) => {
      const before = worker.usage().cpuMs;
      return { ...(await work()), cpuMs: worker.usage().cpuMs - before };
    };
    const search = (query) => withCpu(() => untilComplete(worker, 'search_files', { query }));
    const first = await search(queries[0].text);
    const { peakMiB } = worker.usage();
    const searches = [];
    for (const { text } of queries.slice(0, TIMED_QUERIES)) searches.push(await search(text));
    const changed = pathOf(files - 1, 'txt');
    appendFileSync(join(worker.root, changed), `\n${MARKER}\n`);
    const afterChange = await search(MARKER);
    if (!afterChange.text.includes(changed)) throw new Error('The search missed the changed file.');
    return { bare, first, searches, afterChange, peakMiB };
  });
}

/** Each text is made to differ in every sentence, since a vector is made only once for a text. */
export function scaleWithVectors(rig, { documents, queries }, files) {
  const measure = async (worker) => {
    const texts = repeated(documents, files).map((text, index) => text.replace(/\.\s/g, ` ${index}$&`));
    writeFiles(worker.root, texts, 'txt');
    await untilComplete(worker, 'search_files', { query: MARKER });
    const searches = [];
    for (const { text: query } of queries.slice(0, TIMED_QUERIES)) {
      const before = worker.usage().cpuMs;
      searches.push({ ...(await worker.call('search_files', { query })), cpuMs: worker.usage().cpuMs - before });
    }
    return { searches, peakMiB: worker.usage().peakMiB };
  };
  return withEmbeddingsServer((embeddings) => withWorker(rig, measure, { embeddings }));
}

export function grepTwice(rig, { documents }, count) {
  return withWorker(rig, async (worker) => {
    const texts = repeated(documents, count).map((text, index) => (index === count - 1 ? `${MARKER} ${text}` : text));
    writeFiles(worker.root, texts.map(toPdf), 'pdf');
    const folder = join(worker.cache, 'dogged/documents');
    const converted = () =>
      readdirSync(folder)
        .filter((name) => name.endsWith('.txt'))
        .map((name) => `${name} ${statSync(join(folder, name)).mtimeMs}`);
    const first = await untilComplete(worker, 'grep', { pattern: MARKER });
    const before = new Set(converted());
    const second = await untilComplete(worker, 'grep', { pattern: MARKER });
    if (before.size !== count || !second.text.includes(pathOf(count - 1, 'pdf'))) throw new Error('grep missed a PDF.');
    return { first, second, again: converted().filter((entry) => !before.has(entry)).length };
  });
}

/** For each checkout, the quickest `--help` and the smallest idle worker. They take turns, as a machine drifts. */
export async function startUp(rig, checkouts) {
  const results = checkouts.map(() => ({ helpMs: Infinity, idleMiB: Infinity }));
  for (let round = 0; round < 15; round++) {
    for (const [index, checkout] of checkouts.entries()) {
      const result = results[index];
      const started = performance.now();
      execFileSync(process.execPath, [join(checkout, 'dist/cli/main.js'), '--help']);
      result.helpMs = Math.min(result.helpMs, performance.now() - started);
      if (round >= 3) continue;
      const { peakMiB } = await withWorker(rig, (worker) => worker.usage(), { checkout, probe: false });
      result.idleMiB = Math.min(result.idleMiB, peakMiB);
    }
  }
  return results;
}
