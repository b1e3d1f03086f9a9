// `npm run bench:tables [-- MEGABYTES...]`: the `sql` tool on a messy CSV of each size, whose sums are known.
import { execFile } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Root } from '../dist/tools/files/root.js';
import { LOAD_SECONDS } from '../dist/tools/sql/protocol.js';
import { openSqlTool } from '../dist/tools/sql/tool.js';

const TOWNS = ['Köln', 'Bonn', '"Halle; Saale"', 'Trier', 'Ulm', 'Kiel', 'Jena'];
const GROUP_ROWS = 5000;
const euros = (cents) => `${Math.floor(cents / 100)},${String(cents % 100).padStart(2, '0')}`;

/** A title, decimal commas, quoted values, days before months, subtotals with no label, and a grand total. */
function writeCsv(path, megabytes) {
  writeFileSync(path, 'Umsatz\n\nNr;Tag;Ort;Artikel;Menge;Betrag\n');
  let [rows, total, state] = [0, 0, 1];
  while (statSync(path).size < megabytes * 1e6) {
    let [text, subtotal] = ['', 0];
    for (let row = 0; row < GROUP_ROWS; row++) {
      state = (state * 48_271) % 2_147_483_647;
      const cents = state % 100_000;
      const day = `${1 + (state % 28)}/${1 + (state % 11)}/2024`;
      text += `${++rows};${day};${TOWNS[state % 7]};Schraube M${state % 997} verzinkt;${1 + (state % 9)};${euros(cents)}\n`;
      subtotal += cents;
    }
    total += subtotal;
    appendFileSync(path, `${text};;;;;${euros(subtotal)}\n`);
  }
  appendFileSync(path, `;;Gesamt;;;${euros(total)}\n`);
  return `| ${rows} | ${euros(total).replace(',', '.')} |`;
}

async function childMiB() {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'ppid=,rss=']);
  const processes = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  return Math.max(0, ...processes.filter(([parent]) => parent === process.pid).map(([, kib]) => kib >> 10));
}

async function measure(megabytes) {
  const folder = mkdtempSync(join(tmpdir(), 'dogged-bench-'));
  const { tool, close } = openSqlTool(new Root(folder, false));
  let peakMiB = 0;
  const sampler = setInterval(() => childMiB().then((now) => (peakMiB = Math.max(peakMiB, now))), 500);
  const ask = async (query) => {
    const start = performance.now();
    const context = { signal: AbortSignal.timeout(tool.timeoutMs), maxChars: 10_000 };
    const { text } = await tool.call({ tables: [{ name: 't', path: 'a.csv' }], query }, context);
    return { text, seconds: Number(((performance.now() - start) / 1000).toFixed(1)) };
  };
  try {
    const expected = writeCsv(join(folder, 'a.csv'), megabytes);
    const first = await ask('SELECT count(*), sum(Betrag) FROM t');
    const next = await ask('SELECT Ort, month(Tag), sum(Menge) FROM t GROUP BY ALL');
    return { megabytes, right: first.text.endsWith(expected), firstS: first.seconds, nextS: next.seconds, peakMiB };
  } finally {
    clearInterval(sampler);
    close();
    rmSync(folder, { recursive: true });
  }
}

const results = [];
for (const megabytes of process.argv.length > 2 ? process.argv.slice(2) : [200, 2000])
  results.push(await measure(Number(megabytes)));
console.table(results);
console.log(`The first query includes reading the file, which may take ${LOAD_SECONDS} s.`);
if (!results.every(({ right }) => right)) process.exitCode = 1;
