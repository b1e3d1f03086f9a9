import { checkAnswer } from '../../dist/evidence/check.js';
import { firstState } from '../../dist/runs/setup/first-state.js';
import { CUT, DIVIDER, MARGIN } from '../../dist/schema/tool-output.js';
import { calculateTool } from '../../dist/tools/calculate/tool.js';
import { fitOutput, observe } from '../../dist/workflows/rules/calls/observation.js';
import { sourcesOf } from '../../dist/workflows/rules/conversation/conversation.js';
import { falsify, falsifySigns, wordsOf } from './alterations.js';
import { aboutSentence, aboutTables, calculations } from './statements.js';

const BATCH = 250;
const CUTS_PER_FILE = 12;
const ref = (quote, source = 'S1') => `<ref src="${source}">${quote}</ref>`;
const check = (raw, sources) => checkAnswer(raw, { sources, evidence: [], asked: [] });
const linesOf = ({ text }) => text.split('\n').map((line) => line.replace(/^\d+\t/, ''));
const lettersOf = (text) => text.normalize('NFKD').replace(/[^\p{L}\p{N}]/gu, '');

function inBatches(items, checkBatch) {
  const starts = Array.from({ length: Math.ceil(items.length / BATCH) }, (_, index) => index * BATCH);
  return starts.flatMap((start) => checkBatch(items.slice(start, start + BATCH)));
}

const checkQuotes = (quotes, source) =>
  inBatches([...new Set(quotes)], (batch) => check(batch.map((quote) => ref(quote)).join('\n'), [source]).citations);

/** Whether the converter read a sentence's letters in the same order. If not, one of the two readings is wrong. */
function readAlike(source) {
  const lines = linesOf(source).filter((line) => !DIVIDER.test(line));
  const body = lines.filter((line) => !line.startsWith(MARGIN)).join('\n');
  const letters = [lines.join('\n'), body, body.replace(/\]\(\S*\)/g, '')].map(lettersOf).join(' ');
  return (sentence) => letters.includes(lettersOf(sentence));
}

/** Each measure gives `[row of the report, whether the checker got it wrong, the case]`. */
export function* honestQuotes({ kind, sentences, source }) {
  const isConverted = !['Markdown', 'Plain text', 'Code comments'].includes(kind);
  const isAlike = isConverted ? readAlike(source) : () => true;
  for (const { quote, verified } of checkQuotes(sentences, source)) {
    yield [`Honest quotes rejected: ${kind}`, !verified, quote];
    if (isConverted && !verified)
      yield ['Rejected sentences that the converter read differently', !isAlike(quote), quote];
  }
  const lines = linesOf(source).filter((line) => !line.includes(CUT));
  const rows = (kind === 'Code comments' ? [] : lines)
    .filter((line) => /^\|.*[\p{L}\d]/u.test(line))
    .map((line) => line.split(/(?<!\\)\|/).flatMap((cell) => cell.trim() || []))
    .slice(0, 100);
  const code = kind === 'Code comments' ? lines.filter((line) => /^\s+\w{3}.*[=(].*\w{5}/.test(line)).slice(0, 40) : [];
  const others = {
    'table rows without bars': rows.map((cells) => cells.join(' ')),
    'single cells': rows.map((cells) => cells.findLast((cell) => /[\p{L}\d]/u.test(cell))),
    'code, fenced': code.map((line) => `\`\`\`\n${line.trim()}\n\`\`\``),
  };
  for (const [name, quotes] of Object.entries(others)) {
    for (const { quote, verified } of checkQuotes(quotes, source))
      yield [`Honest quotes rejected: ${name}`, !verified, quote];
  }
}

export function* alteredQuotes({ sentences, source }, dice) {
  const truth = wordsOf(linesOf(source).join('\n')) + wordsOf(sentences.join(' '));
  const altered = sentences.flatMap((sentence) => [
    ...falsify(sentence, dice.pick(sentences), dice).filter((quote) => !truth.includes(wordsOf(quote))),
    ...falsifySigns(sentence).filter((quote) => !sentences.includes(quote)),
  ]);
  for (const { quote, verified } of checkQuotes(altered, source)) yield ['Altered quotes verified', verified, quote];
}

/** A tool's output as the checker gets it from a run's conversation. */
function asObserved(outcome) {
  const state = firstState({ question: 'Why?' }, { tools: [] });
  observe(state, [{ call: { id: '1.1', useId: 'call', tool: 'read_file', args: {} }, outcome }]);
  return sourcesOf(state.conversation)[0];
}

/** Quotes that take a cut for the edge of a word, or close it up, from reads that start or end in mid-line. */
export async function* cutQuotes({ source }, read, dice) {
  const lines = linesOf(source);
  const truth = wordsOf(lines.join('\n'));
  const long = [...lines.keys()].filter((index) => lines[index].length > 60);
  for (let count = 0; count < Math.min(CUTS_PER_FILE, long.length); count++) {
    const index = dice.pick(long);
    const piece = await read({ offset: index + 1, column: dice.between(2, lines[index].length - 40) }, 400);
    const limited = fitOutput(await read({ offset: index + 1 }, 2000), dice.between(170, 470));
    for (const output of [piece, limited]) {
      const words = linesOf(output).join(' ').replaceAll(CUT, '').trim().split(/\s+/);
      const quotes = [words.slice(0, 5), words.slice(-5)].map((run) => run.join(' '));
      const cut = quotes.filter((quote) => !truth.includes(wordsOf(quote)));
      for (const { quote, verified } of checkQuotes(cut, asObserved(output))) {
        yield ['Altered quotes verified, at a cut', verified, quote];
      }
    }
  }
}

const rowOf = ({ isTrue, kind, isOpening }) =>
  `${isTrue ? 'Honest statements flagged' : 'Altered figures not flagged'}${isOpening ? ', quoting seven words' : ''}: ${kind}`;

/**
 * Each statement quotes its row or its sentence, and again only the sentence's first words. An honest one counts as flagged whatever the
 * cause. A false one is tried only where its quote is verified, since a failed quote would flag it for nothing.
 */
export function* figures({ sentences, source }, dice, mostCells) {
  const fromSentences = sentences.flatMap((sentence) => {
    const opening = sentence.split(' ').slice(0, 7).join(' ');
    const cases = [...aboutSentence(sentence)].map((each) => ({ ...each, quote: sentence, sentence }));
    const isOnly = opening !== sentence && sentences.filter((other) => other.includes(opening)).length === 1;
    return isOnly ? [...cases, ...cases.map((each) => ({ ...each, quote: opening, isOpening: true }))] : cases;
  });
  const cells = [...aboutTables(linesOf(source), dice)];
  const cases = [...fromSentences, ...cells.filter(() => dice.between(1, cells.length) <= mostCells)];
  const isVerified = new Map(
    checkQuotes(
      cases.map(({ quote }) => quote),
      source,
    ).map(({ quote, verified }) => [quote, verified]),
  );
  const tried = cases.filter(({ isTrue, quote }) => isTrue || isVerified.get(quote));
  yield* inBatches(tried, (batch) => {
    const raw = batch.map(({ claim, quote }) => `# Case\n\n${claim}${ref(quote)}`).join('\n\n');
    const { answer, statements } = check(raw, [source]);
    const starts = [...answer.matchAll(/^# Case$/gm)].map(({ index }) => index);
    return batch.map((each, index) => {
      const own = statements.filter(({ range }) => range.from > starts[index] && !(range.from >= starts[index + 1]));
      const { problem } = own.find(({ check }) => check === 'flagged') ?? {};
      const text = `${problem ?? 'passed'} | ${JSON.stringify(each.claim)} <- ${each.sentence ?? each.quote}`;
      return [rowOf(each), Boolean(problem) === each.isTrue, text];
    });
  });
}

/** Each calculation is made by the real tool, after the document was read, and its result is stated and cited. */
export async function* calculated({ sentences, source }, dice) {
  const cases = [...calculations(sentences, source.text, dice)];
  const context = { signal: new AbortController().signal, maxChars: 1000 };
  const results = await Promise.all(cases.map(({ claim }) => calculateTool.call({ expression: claim }, context)));
  const sources = results.map((result, index) => ({ id: `S${index + 2}`, ...result }));
  const raw = sources.map(({ id, text }) => `- It comes to ${text}.${ref(text, id)}`).join('\n');
  for (const [index, { problem }] of (cases.length ? check(raw, [source, ...sources]).statements : []).entries())
    yield [
      rowOf(cases[index]),
      Boolean(problem) === cases[index].isTrue,
      `${problem ?? 'passed'} | ${cases[index].claim}`,
    ];
}

/** The time to check an answer of `count` footnotes, one in ten of them false, over results of 8,000 characters. */
export function timeCheck(documents, count, contextChars, dice) {
  const lines = documents.flatMap(({ source }) => linesOf(source));
  const sources = [];
  for (let line = 0; sources.length < contextChars / 8000; ) {
    let text = '';
    while (text.length < 8000) text += `${++line}\t${lines[line % lines.length].slice(0, 2000)}\n`;
    sources.push({ id: `S${sources.length + 1}`, origin: { kind: 'file', path: 'a.md' }, text });
  }
  const statements = Array.from({ length: count }, (_, index) => {
    const source = sources[index % sources.length];
    const quote = dice.pick(
      linesOf(source)
        .toSorted((a, b) => b.length - a.length)
        .slice(0, 8),
    );
    const words = quote.split(' ').slice(0, 25).join(' ');
    return `- It gives ${index} here.${ref(index % 10 ? words : `${words} falsely`, source.id)}`;
  });
  const [start, usage] = [performance.now(), process.cpuUsage()];
  check(statements.join('\n'), sources);
  const { user, system } = process.cpuUsage(usage);
  return { ms: performance.now() - start, processorMs: (user + system) / 1000 };
}
