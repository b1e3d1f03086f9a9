// Whatever verifies is a whole run of words of the uncut source: through each tool, each cut, and each hand-over.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkSummary } from '../../src/evidence/check.js';
import { CUT } from '../../src/schema/tool-output.js';
import { Root } from '../../src/tools/files/root.js';
import { gitTools } from '../../src/tools/git/index.js';
import { openSqlTool } from '../../src/tools/sql/tool.js';
import { fitOutput, observe } from '../../src/workflows/rules/calls/observation.js';
import { sourcesOf } from '../../src/workflows/rules/conversation/conversation.js';
import { takeReply } from '../../src/workflows/rules/conversation/reply.js';
import { subAgentOutcome } from '../../src/workflows/rules/run/sub-agent.js';
import { stateWith } from '../support/state.js';
import { repositoryWith } from '../tools/git/support.js';
import { contextWith, folderWith, toolsAt } from '../tools/support.js';
import { serve, startSite, tools as webTools } from '../tools/web/support.js';
import { check, ref } from './support.js';

/** Every word is unlike any other and unlike any part of one, so a part can never pass for a whole. */
const SHAPES = [
  (name) => `un${name}safe`,
  (name) => `non-${name}-toxic`,
  (name) => `é${name}ß`,
  (name) => `${name}don't`,
  (name) => `needle ${name}`,
  (name) => `qq${name}-\nrest${name}`,
  (_, count) => `7${count}500000`,
  (_, count) => `-8${count}.25`,
  (_, count) => `9${count},500,000`,
];

function linesOfWords(seed) {
  let count = 100;
  const word = fc.constantFrom(...SHAPES).map((shape) => () => {
    const name = `x${String(++count).replace(/\d/g, (digit) => 'abcdefghij'[digit])}z`;
    return shape(name, count);
  });
  const line = fc.constantFrom(4, 12, 90).chain((length) => fc.array(word, { minLength: length, maxLength: length }));
  const [lines] = fc.sample(fc.array(line, { minLength: 14, maxLength: 14 }), { seed, numRuns: 1 });
  return lines.map((words) => words.map((make) => make()).join(' ')).join('\n');
}

const TEXT = linesOfWords(5);
const LINES = TEXT.split('\n');
const spaced = (text) => ` ${text.replace(/-\s+/g, '-').replace(/\s+/g, ' ').trim()} `;

/** A quote may end with the first part of a broken word, since its hyphen shows that. */
function isWholeRun(quote, uncut) {
  const words = spaced(quote.replace(/^[|,. ]+|[|,. ]+$/g, '').replaceAll('|', ' '));
  return spaced(uncut).includes(words.endsWith('- ') ? words.trimEnd() : words);
}

/** What a careless reader could take from a text: runs of words at and across each of its cuts and line ends. */
function temptingQuotes(text) {
  const pieces = text.split('\n').map((line) => line.replace(/^(?:\d+\t|[\w. ]+:\d+:|\|)|\|$/g, ''));
  const parts = pieces.flatMap((line) => line.split(CUT)).map((part) => part.trim().split(/\s+/).filter(Boolean));
  const filled = parts.filter((words) => words.length);
  return filled.flatMap((words, index) => {
    const [start, end, next] = [words.slice(0, 2).join(' '), words.slice(-2).join(' '), filled[index + 1]?.[0] ?? ''];
    return [start, start.slice(1), end, end.slice(0, -1), `${end} ${next}`.trim()].filter((quote) =>
      /\w\S* .*\w/.test(quote),
    );
  });
}

/** The outputs as the model gets them: under the limit on one result, and then under that on a whole step. */
function observed(output, maxChars, copies) {
  const state = stateWith({ maxUsd: 100 });
  const content = Array.from({ length: copies }, (_, n) => ({
    type: 'tool_use',
    id: `c${n}`,
    name: 'read',
    input: { n },
  }));
  const spend = { input: 10, cacheWrite: 0, cacheRead: 0, output: 10, usd: 0, estimatedUsd: 0, ms: 0 };
  const { calls } = takeReply(state, { kind: 'reply', stopReason: 'tool_use', content, spend }, {});
  const outcome = fitOutput(output, maxChars);
  observe(
    state,
    calls.map((call) => ({ call, outcome })),
  );
  return sourcesOf(state.conversation)[0];
}

function verifiedQuotes(quotes, sources, evidence = []) {
  const result = check(quotes.map((quote) => ref(quote)).join('\n'), sources, { evidence });
  return { result, verified: result.citations.filter(({ verified }) => verified).map(({ quote }) => quote) };
}

async function expectWholeRuns(argsArbitrary, call, uncut = TEXT) {
  let honest = 0;
  const limits = fc.tuple(
    fc.integer({ min: 500, max: 7900 }),
    fc.integer({ min: 300, max: 9000 }),
    fc.constantFrom(1, 1, 60),
  );
  const property = fc.asyncProperty(argsArbitrary, limits, async (args, [toolChars, resultChars, copies]) => {
    const source = observed(await call(args, { maxChars: toolChars }), resultChars, copies);
    const { result, verified } = verifiedQuotes(temptingQuotes(source.text), [source]);
    const { evidence } = checkSummary(verified.map((quote) => ref(quote)).join(''), {
      sources: [source],
      evidence: [],
      asked: [],
    });
    const handed = { id: 'S1', ...subAgentOutcome({ ...result, status: 'done' }, 8000) };
    const parts = temptingQuotes(verified.slice(-12).join('\n'));
    const later = [...verifiedQuotes(parts, [], evidence).verified, ...verifiedQuotes(parts, [handed]).verified];
    const ofText = [...verified, ...later].filter((quote) => !isFraming(quote));
    expect(ofText.filter((quote) => !isWholeRun(quote, uncut))).toEqual([]);
    honest += ofText.length;
  });
  await fc.assert(property, { seed: 4, numRuns: 10, endOnFailure: true });
  expect(honest).toBeGreaterThan(50);
}

/** Whether a quote holds a tool's own words, such as a heading or a commit's date. */
const isFraming = (quote) => /[A-Z@:]|notes\.txt|--/.test(quote);

const root = folderWith({ 'notes.txt': TEXT });
const files = toolsAt(root);
const lineNumber = fc.integer({ min: 1, max: LINES.length });
const someWord = fc.constantFrom(...TEXT.match(/x[a-j]+z/g));

test('read_file, from any line and column', () => {
  const position = lineNumber.chain((offset) =>
    fc.record({
      offset: fc.constant(offset),
      column: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: LINES[offset - 1].length })),
    }),
  );
  return expectWholeRuns(position, (args, room) => files.read_file({ path: 'notes.txt', ...args }, room));
});

test('grep, with and without context', () =>
  expectWholeRuns(
    fc.record({ pattern: fc.oneof(someWord, fc.constantFrom('needle', 'rest')), context: fc.nat(2) }),
    (args, room) => files.grep({ path: 'notes.txt', ...args }, room),
  ));

test('search_files', () =>
  expectWholeRuns(someWord, (word, room) => files.search_files({ query: `needle ${word}`, path: 'notes.txt' }, room)));

test('web_fetch, from any offset and with a focus', async () => {
  const site = await startSite({ '/a': serve('text/plain; charset=utf-8', TEXT) });
  const { fetch } = webTools({ allowHosts: [site.host] });
  const args = fc.oneof(fc.record({ offset: fc.nat(TEXT.length - 1) }), fc.record({ focus: someWord }));
  await expectWholeRuns(args, (more, room) => fetch({ url: `${site.url}/a`, ...more }, room));
});

test.each([
  ['git_show', 'a commit', { revision: 'HEAD~1' }],
  ['git_show', 'an old file', { revision: 'HEAD', path: 'notes.txt' }],
  ['git_blame', 'a file', { path: 'notes.txt' }],
  ['git_log', 'long messages', {}],
])('%s, of %s', async (name, _, args) => {
  const repository = repositoryWith({ 'notes.txt': TEXT });
  repository.commit(`Note\n\n${TEXT}`, {});
  const tool = (await gitTools(new Root(repository.folder, false))).find((tool) => tool.name === name);
  const paging = name === 'git_log' ? fc.constant({}) : fc.record({ offset: lineNumber });
  await expectWholeRuns(paging, (more, room) => tool.call({ ...args, ...more }, contextWith(room)));
});

test('sql, with rows and cells too long to show', async () => {
  const cells = TEXT.replaceAll('-\n', '').split('\n');
  const table = folderWith({ 't.jsonl': cells.map((Text, Id) => JSON.stringify({ Id, Text })).join('\n') });
  const { tool, close } = openSqlTool(new Root(table, false));
  const call = (first, room) => {
    const query = `SELECT Text FROM t WHERE Id >= ${first} ORDER BY Id`;
    return tool.call({ tables: [{ name: 't', path: 't.jsonl' }], query }, contextWith(room));
  };
  await expectWholeRuns(fc.nat(cells.length - 1), call, cells.join('\n')).finally(close);
});

test('any other tool, cut only by the limits', () => expectWholeRuns(fc.constant(null), async () => ({ text: TEXT })));
