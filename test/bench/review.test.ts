import { execFile } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { startScriptedModel } from '../../src/testing/index.js';
import { afterTest, scratch } from '../library/support.js';

const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const abstract = ['We studied shops.', 'Kettles boil water.', 'Pans rust in winter.'];
const pair = (claim, label, ...rationales) => ({ claim, doc_id: '7', label, rationales });
const pairs = [
  pair('Kettles heat water.', 'SUPPORT', [abstract[1]]),
  pair('Kettles freeze water.', 'CONTRADICT', [abstract[1]]),
  pair('Pans sell well in winter.', 'NOT_ENOUGH_INFO'),
];
const flat = (claims) => ({
  'corpus.jsonl': jsonLines([{ _id: '7', title: 'Kitchens', text: abstract.join(' ') }]),
  'claims.jsonl': jsonLines(claims),
});
const released = {
  'corpus.jsonl': jsonLines([{ doc_id: 7, title: 'Kitchens', abstract }]),
  'claims_dev.jsonl': jsonLines(
    pairs.map(({ claim, label, rationales }) => ({
      claim,
      cited_doc_ids: [7],
      evidence: rationales.length > 0 ? { 7: [{ label, sentences: [1] }] } : {},
    })),
  ),
};

const itemsOf = ({ userText }) => userText.match(/^\{.*/gm).map((line) => JSON.parse(line));

async function evaluate(files, script, ...flags) {
  const model = await startScriptedModel(script, { scriptReviews: true });
  afterTest(() => model.close());
  const args = ['bench/review/main.js', scratch(files), ...flags];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { env: { ...process.env, ...model.env } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr, model }),
    ),
  );
}

test.each([
  ['one pair a line', flat(pairs)],
  ["the authors' release", released],
])('scores verdicts against the labels of %s, after a rate limit', async (_layout, files) => {
  const verdicts = { 'Kettles heat water.': 'supported', 'Kettles freeze water.': 'partly' };
  const evidence = {};
  const { code, stdout, model } = await evaluate(files, (turn) => {
    if (turn.index === 0) return { status: 429, headers: { 'retry-after-ms': '1' } };
    for (const item of itemsOf(turn)) evidence[item.statement] = item.evidence;
    expect(itemsOf(turn).find(({ statement }) => statement.includes('heat')).sources).toEqual([
      {
        title: 'Kitchens, in abstract.md',
        heading: 'Kitchens',
        before: expect.stringContaining(abstract[0]),
        after: abstract[2],
      },
    ]);
    return itemsOf(turn)
      .map(({ n, statement }) => `${n}: ${verdicts[statement] ?? 'no idea'}`)
      .join('\n');
  });
  expect({ code, rejections: model.rejections }).toEqual({ code: 0, rejections: [] });
  expect(evidence).toEqual({
    'Kettles heat water.': ['Kettles boil water.'],
    'Kettles freeze water.': ['Kettles boil water.'],
    'Pans sell well in winter.': ['Pans rust in winter.'],
  });
  expect(stdout).toContain(`| SUPPORT | 1 | 0 | 0 | 0 | 0 |
| CONTRADICT | 0 | 1 | 0 | 0 | 0 |
| NOT_ENOUGH_INFO | 0 | 0 | 0 | 0 | 1 |

Verdicts that match the label: 1 of 3 (33.3%)
Claims without support that are questioned: 1 of 2 (50.0%)
Supported claims that are questioned: 0 of 1 (0.0%)`);
});

test('stops under its cap when every reply is as long as it may be, and says how far it got', async () => {
  const many = Array(200).fill(pairs).flat();
  const longest = () => ({ text: '1: supported', outputTokens: 'max' });
  const { code, stdout, stderr, model } = await evaluate(flat(many), longest, '--max-usd', '0.03');
  expect(model.bill.requests).toBeGreaterThan(0);
  expect(model.bill.usd).toBeLessThanOrEqual(0.03);
  expect(stdout).toContain(`reviewed ${25 * model.bill.requests} of 600 claims for $${model.bill.usd.toFixed(4)}`);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('could pass the cap of $0.03') });
});

test.each([
  [flat([pairs[0], pair('Pans sing.', 'MAYBE')]), [], /claims\.jsonl, line 2: label/],
  [flat([{ ...pairs[0], doc_id: '8' }]), [], /no abstract 8/],
  [flat(pairs), ['--max-usd', 'lots'], /--max-usd must be/],
])('refuses bad input before it spends anything (%#)', async (files, flags, message) => {
  const { code, stderr, model } = await evaluate(files, [], ...flags);
  expect({ code, stderr, requests: model.requests }).toEqual({
    code: 2,
    stderr: expect.stringMatching(message),
    requests: [],
  });
});
