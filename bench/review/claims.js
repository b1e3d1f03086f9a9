// SciFact's labelled pairs of a claim and an abstract, each with the sentences that a report would cite for it.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson, readText, within } from '../../dist/cli/input.js';
import { DoggedError } from '../../dist/schema/errors.js';
import { parseWith } from '../../dist/schema/fields.js';

/** The verdict that each label calls for. */
export const VERDICTS = { SUPPORT: 'supported', CONTRADICT: 'contradicted', NOT_ENOUGH_INFO: 'unsupported' };

const id = z.union([z.string(), z.number()]).transform(String);
const label = z.enum(Object.keys(VERDICTS));
const releasedAbstract = z.object({ doc_id: id, title: z.string().default(''), abstract: z.array(z.string()) });
const releasedClaim = z.object({
  claim: z.string(),
  cited_doc_ids: z.array(id),
  evidence: z.record(z.string(), z.array(z.object({ label, sentences: z.array(z.number()) }))),
});
const beirAbstract = z.object({ _id: id, title: z.string().default(''), text: z.string() });
const flatPair = z.object({ claim: z.string(), doc_id: id, label, rationales: z.array(z.array(z.string())) });

async function readRows(path, schema) {
  const parse = (line, index) => within(`${path}, line ${index + 1}`, () => parseWith(schema, parseJson(line), 'it'));
  return (await readText(path)).split('\n').flatMap((line, index) => (line.trim() ? parse(line, index) : []));
}

function abstractFor(abstracts, docId) {
  if (!abstracts.has(docId)) throw new DoggedError('usage', `corpus.jsonl has no abstract ${docId}.`);
  return abstracts.get(docId);
}

async function readRelease(folder) {
  const corpus = await readRows(join(folder, 'corpus.jsonl'), releasedAbstract);
  const abstracts = new Map(corpus.map((row) => [row.doc_id, row]));
  const claims = await readRows(join(folder, 'claims_dev.jsonl'), releasedClaim);
  return claims.flatMap(({ claim, cited_doc_ids, evidence }) =>
    [...new Set([...cited_doc_ids, ...Object.keys(evidence)])].map((docId) => {
      const { title, abstract: sentences } = abstractFor(abstracts, docId);
      const [first] = evidence[docId] ?? [];
      const rationale = first?.sentences.map((index) => sentences[index]);
      return { claim, label: first?.label ?? 'NOT_ENOUGH_INFO', rationale, title, sentences };
    }),
  );
}

async function readFlat(folder) {
  const pairs = await readRows(join(folder, 'claims.jsonl'), flatPair);
  const corpus = await readRows(join(folder, 'corpus.jsonl'), beirAbstract);
  const abstracts = new Map(corpus.map((row) => [row._id, row]));
  const segmenter = new Intl.Segmenter('en', { granularity: 'sentence' });
  return pairs.map(({ claim, doc_id, label, rationales: [rationale] }) => {
    const { title, text } = abstractFor(abstracts, doc_id);
    const sentences = [...segmenter.segment(text)].map(({ segment }) => segment.trim());
    return { claim, label, rationale, title, sentences };
  });
}

const wordsOf = (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu));

/** An abstract that settles nothing has no rationale. Sent whole, its length would give its label away. */
function closestSentence(claim, sentences) {
  const words = wordsOf(claim);
  const shared = (sentence) => [...wordsOf(sentence)].filter((word) => words.has(word)).length;
  return sentences.toSorted((one, other) => shared(other) - shared(one)).slice(0, 1);
}

/** In a fixed, shuffled order: in the files a claim stands beside its negation, and a cap would leave a biased part. */
export async function readClaims(folder) {
  const pairs = await (existsSync(join(folder, 'claims_dev.jsonl')) ? readRelease : readFlat)(folder);
  if (pairs.length === 0) throw new DoggedError('usage', `${folder} holds no claims.`);
  return pairs
    .map(({ claim, label, rationale, title, sentences }, index) => ({
      claim,
      label,
      document: `${title ? `# ${title}\n\n` : ''}${sentences.map((sentence) => sentence.trim()).join(' ')}`,
      evidence: rationale ?? closestSentence(claim, sentences),
      order: createHash('sha256').update(String(index)).digest('hex'),
    }))
    .sort((one, other) => one.order.localeCompare(other.order));
}
