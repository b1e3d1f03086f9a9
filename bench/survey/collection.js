// What is surveyed, with the passages that a model is to find: CUAD's contracts, or the documents of a BEIR collection.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listItems, openItem } from '../../dist/survey/items.js';
import { Root } from '../../dist/tools/files/root.js';
import { itemName } from '../../dist/workflows/rules/survey/reading.js';
import { isBeirFolder, readBeir } from '../search/collection.js';

export const isCuadFolder = (folder) =>
  ['contracts', 'labels.json', 'questions.json'].every((name) => existsSync(join(folder, name)));

export const CONCLUSION = { name: 'Conclusion', question: 'What does it conclude?', type: 'list' };
export const lastSentence = (text) =>
  text
    .trim()
    .split(/(?<=[.!?])\s+(?=[A-Z])|\n/)
    .at(-1);

export function writeRows(folder, name, texts) {
  writeFileSync(join(folder, name), texts.map((text) => `${JSON.stringify({ text })}\n`).join(''));
  return { rows: name };
}

/** By item: the text that a survey reads. */
async function textsOf(folder, source) {
  const [root, { signal }] = [new Root(folder, false), new AbortController()];
  const texts = new Map();
  for await (const item of (await listItems(root, source, signal)).items)
    texts.set(itemName(item), (await openItem(root, item, signal)).text ?? '');
  return texts;
}

/** `labels` has, by item and column, the `clauses` and perhaps an `answer`. BEIR has none, so a last sentence stands in. */
export async function readCollection(folder, scratch) {
  if (isBeirFolder(folder)) {
    const source = writeRows(
      scratch,
      'corpus.jsonl',
      (await readBeir(folder)).documents.map(({ text }) => text),
    );
    const texts = await textsOf(scratch, source);
    const labels = [...texts].map(([item, text]) => [item, { [CONCLUSION.name]: { clauses: [lastSentence(text)] } }]);
    return { root: scratch, source, columns: [CONCLUSION], texts, labels: new Map(labels) };
  }
  const read = (name) => Object.entries(JSON.parse(readFileSync(join(folder, name), 'utf8')));
  const root = resolve(folder, 'contracts');
  const columns = read('questions.json').map(([name, question]) => ({ name, question, type: 'list' }));
  return { root, source: {}, columns, texts: await textsOf(root, {}), labels: new Map(read('labels.json')) };
}
