// The texts that are searched: a collection in BEIR's layout, or generated ones.
import { createReadStream, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';

const FILES_A_FOLDER = 200;

async function readJsonLines(path) {
  const rows = [];
  for await (const line of createInterface(createReadStream(path))) if (line.trim()) rows.push(JSON.parse(line));
  return rows;
}

const judgementsIn = (folder) => ['qrels/test.tsv', 'qrels.tsv'].map((name) => join(folder, name)).find(existsSync);

export function isBeirFolder(folder) {
  return judgementsIn(folder) && ['corpus.jsonl', 'queries.jsonl'].every((name) => existsSync(join(folder, name)));
}

/** Only the queries that have a relevant document, each with its `gains` by document id. */
export async function readBeir(folder) {
  const gains = new Map();
  for (const line of readFileSync(judgementsIn(folder), 'utf8').split('\n')) {
    const [query, document, score] = line.trim().split('\t');
    if (Number(score) > 0) gains.set(query, (gains.get(query) ?? new Map()).set(document, Number(score)));
  }
  const documents = await readJsonLines(join(folder, 'corpus.jsonl'));
  const queries = await readJsonLines(join(folder, 'queries.jsonl'));
  return {
    documents: documents.map(({ _id, title, text }) => ({
      id: `${_id}`,
      text: title ? `${title}\n\n${text}\n` : text,
    })),
    queries: queries.map(({ _id, text }) => ({ text, gains: gains.get(`${_id}`) })).filter(({ gains }) => gains),
  };
}

const letters = (number) => [...number.toString(20)].map((digit) => 'bcdfghjklmnpqrstvwxz'[Number.parseInt(digit, 20)]);

/** Words with Zipf's frequencies, the same on every run. */
export function generateCollection() {
  let seed = 1;
  const word = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return `${letters(Math.floor(50_000 ** (seed / 2_147_483_647))).join('a')}o`;
  };
  const sentence = (length) => `${Array.from({ length }, word).join(' ')}.`;
  return {
    documents: Array.from({ length: 5000 }, () => ({ text: Array(12).fill(20).map(sentence).join(' ') })),
    queries: Array.from({ length: 50 }, () => ({ text: sentence(6) })),
  };
}

/** A name tells nothing: it has no digits and no vowels for a query to match. */
export const pathOf = (index, extension) =>
  `${letters(Math.floor(index / FILES_A_FOLDER)).join('')}/zq${letters(index).join('')}.${extension}`;

export function writeFiles(root, contents, extension) {
  for (const [index, content] of contents.entries()) {
    const path = join(root, pathOf(index, extension));
    if (index % FILES_A_FOLDER === 0) mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** A PDF of one page. */
export function toPdf(text) {
  const lines = text.replace(/[^ -~]|[\\()]/g, ' ').match(/.{1,90}(?: |$)/g) ?? [];
  const stream = `BT /F1 10 Tf 12 TL 50 790 Td ${lines
    .slice(0, 60)
    .map((line) => `(${line}) Tj T*`)
    .join(' ')} ET`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 4 0 R >> >> /Contents 5 0 R >>',
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
  ];
  let [body, table] = ['%PDF-1.4\n', 'xref\n0 6\n0000000000 65535 f \n'];
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${body}${table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
}
