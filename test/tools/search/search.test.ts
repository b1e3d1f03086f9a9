import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CUT } from '../../../src/schema/tool-output.js';
import { makePdf } from '../../support/pdf.js';
import { folderWith, SAVED_AS, stretchesOf, toolError, toolsAt } from '../support.js';

const searcher = (files) => toolsAt(folderWith(files)).search_files;
const pathsOf = ({ text }) => text.split('\n\n').map((passage) => passage.split(':')[0]);
const filler = (lines) => 'Nothing of interest stands here.\n'.repeat(lines);

test('gives the best passage of each file, best first, from the line of the match', async () => {
  const search = searcher({
    'both.md': `${filler(300)}Glaciers retreated in Patagonia.\n${filler(300)}Glaciers again.\n`,
    'one.md': `A glacier.\n${filler(60)}`,
    'other.md': filler(5),
  });
  const output = await search({ query: 'Why did the glacier retreat in Peru?', limit: 2 });
  expect(pathsOf(output)).toEqual(['both.md', 'one.md']);
  expect(output.text).toMatch(/^both\.md:301:Glaciers retreated in Patagonia\.\n/);
  expect(output).toMatchObject({ origin: { kind: 'lines' }, note: 'No passage has: Peru.' });
  expect(pathsOf(await search({ query: 'glacier' })).sort()).toEqual(['both.md', 'both.md', 'one.md']);
  expect(await search({ query: 'volcano' })).toMatchObject({ empty: true, note: 'No matches in 3 indexed files.' });
});

test('one long file does not crowd out the others, and a path narrows the search', async () => {
  const search = searcher({ 'a/log': 'error\n'.repeat(300_000), 'a/note': `error\n${filler(50)}`, 'ab/note': 'error' });
  expect(pathsOf(await search({ query: 'error', limit: 3 })).sort()).toEqual(['a/log', 'a/note', 'ab/note']);
  expect(pathsOf(await search({ query: 'error', path: 'a', limit: 2 }))).toEqual(['a/log', 'a/note']);
  expect(pathsOf(await search({ query: 'error', path: 'ab/note' }))).toEqual(['ab/note']);
});

describe('words', () => {
  const search = searcher({
    'camel.ts': 'function parseHTTPRequest() {}',
    'snake.py': 'MAX_RETRY_COUNT = 3',
    zh: '本季度的营业收入增长了百分之十。',
    ja: '東京都の人口は減少し、猫は増えた。',
    ko: '서울에서는 물가가 올랐다.',
    th: 'รัฐบาลประกาศนโยบายเศรษฐกิจใหม่',
    hi: 'भारत की अर्थव्यवस्था',
    'hi-other': 'भीरु तो',
    ru: 'Стороны подписали договор.',
    ar: 'هذه المُشكلات صعبة',
    el: 'Η οικονομία',
    de: 'Die Lieferung an die Hauptstraße in Zürich'.normalize('NFD'),
    typeset: 'The coe\ufb03cient of CO₂ in hydro\u00adgen¹',
    'Budget-2024.txt': 'Figures follow.',
    apart: 'York has a new bridge',
    together: 'A bridge in New York',
  });

  test.each([
    ['http request', 'camel.ts'],
    ['parsehttprequest', 'camel.ts'],
    ['maxRetryCount', 'snake.py'],
    ['营业收入是多少', 'zh'],
    ['東京の人口', 'ja'],
    ['猫', 'ja'],
    ['서울 물가', 'ko'],
    ['เศรษฐกิจ', 'th'],
    ['भारत', 'hi'],
    ['ДОГОВОРА', 'ru'],
    ['مشكلات', 'ar'],
    ['ΟΙΚΟΝΟΜΙΑ', 'el'],
    ['zurich', 'de'],
    ['Hauptstrasse', 'de'],
    ['Lieferungen', 'de'],
    ['coefficients', 'typeset'],
    ['CO2', 'typeset'],
    ['hydrogen', 'typeset'],
    ['budget', 'Budget-2024.txt'],
  ])('%s finds %s', async (query, path) => {
    expect(pathsOf(await search({ query }))).toEqual([path]);
  });

  test('words that stand together rank higher', async () => {
    expect(pathsOf(await search({ query: 'new york' }))).toEqual(['together', 'apart']);
  });

  test('nothing in a query is syntax', async () => {
    const syntax = fc.constantFrom(...'" * ( ) : ^ - + { } \' \0 \u0301 \ud800 NOT AND NEAR( words:'.split(' '), ' ');
    await fc.assert(
      fc.asyncProperty(fc.array(syntax), fc.array(syntax), async (before, after) => {
        expect(pathsOf(await search({ query: `${before.join('')} zurich ${after.join('')}` }))).toContain('de');
      }),
      { seed: 1, numRuns: 30 },
    );
    await expect(search({ query: '=> *' })).rejects.toMatchObject(toolError(/no words.*grep/));
  });
});

describe('languages', () => {
  const search = searcher({
    de: `${'Über die Zukunft der Gemeinde wird noch beraten.\n'.repeat(30)}Die alten Häuser stehen leer.`,
    fr: 'Les chevaux courent vite.',
    es: 'La empresa despidió a doscientos trabajadores en la planta de Sevilla.',
    it: 'Il consiglio ha deciso di chiudere le fabbriche entro la fine del prossimo anno.',
    nl: 'De raad van bestuur heeft besloten de boeken aan het einde van het jaar te sluiten.',
    sv: 'Styrelsen har beslutat att säga upp avtalen med leverantörerna från och med nästa år.',
    'en/corn': 'The corn was sold with the horse.',
    'en/horses': 'Horses and horses, and a pony.',
    'en/code.ts': 'export const limit = (value: number) => Math.min(value, MAX_VALUE);',
  });

  test.each([
    ['Haus', 'de:31:'],
    ['cheval', 'fr:1:'],
    ['trabajadoras', 'es:1:'],
    ['decisa', 'it:1:'],
    ['boek', 'nl:1:'],
    ['avtalet', 'sv:1:'],
  ])('%s finds another form of it', async (query, start) => {
    const { text, note } = await search({ query });
    expect([text.slice(0, start.length), note]).toEqual([start, expect.not.stringContaining('No passage has')]);
  });

  test('English is not stemmed as German', async () => {
    expect(await search({ query: 'corner' })).toMatchObject({ empty: true });
  });

  test('are named to the model where there are others than English, unless it gives translations', async () => {
    expect((await search({ query: 'horse' })).note).toMatch(/^Languages here: English \(2 files\), German \(1 file\),/);
    expect((await search({ query: 'horse', path: 'en' })).note).toBeUndefined();
    const output = await search({ query: 'horse', also: ['horses', 'a horse', '', 'cheval'], limit: 3 });
    expect(output.note).toBeUndefined();
    expect(pathsOf(output)).toEqual(['en/horses', 'en/corn', 'fr']);
  });
});

test('every line shown is that line of the file, with a mark wherever it is cut', async () => {
  const root = folderWith({});
  const search = toolsAt(root).search_files;
  const run = fc.tuple(fc.constantFrom('word ', 'It ends. ', '😀', 'x', '\n', 'short\n'), fc.nat(900));
  const runs = fc.array(run, { maxLength: 5 }).map((all) => all.map(([unit, times]) => unit.repeat(times)).join(''));
  const form = fc.constantFrom(...Object.keys(SAVED_AS));
  await fc.assert(
    fc.asyncProperty(runs, runs, form, fc.constantFrom(250, 7900), async (before, after, savedAs, maxChars) => {
      const whole = `${before} needle ${after}`;
      writeFileSync(join(root, 'a'), SAVED_AS[savedAs](whole));
      const { text } = await search({ query: 'needle' }, { maxChars });
      expect(text).toContain('needle');
      for (const shown of text.split('\n')) {
        const [, number, content] = /^a:(\d+):(.*)$/s.exec(shown);
        const pattern = content.replaceAll('.', '\\.').replaceAll(CUT, '.*');
        expect(whole.split('\n')[number - 1]).toMatch(new RegExp(`^${pattern}$`));
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a passage of a document has the line that read_file shows, and its page', async () => {
  const { search_files, read_file } = toolsAt(folderWith({ 'a.pdf': makePdf([['Title'], ['Revenue rose']]) }));
  const { text, origin } = await search_files({ query: 'revenue' });
  expect(text).toBe('a.pdf:5:Revenue rose');
  expect(stretchesOf({ origin, text })).toMatchObject([{ name: 'a.pdf', regions: [{ page: 2 }] }]);
  expect((await read_file({ path: 'a.pdf', offset: 5 })).text).toBe('5\tRevenue rose');
});

test('names what it did not cover, whether or not something matched', async () => {
  const search = searcher({
    a: 'Bern',
    'bad.pdf': '%PDF-1.7 and no more',
    'old.csv': Buffer.from('Zürich', 'latin1'),
    '.gitignore': 'build',
    'build/out': 'Bern',
  });
  for (const query of ['Bern', 'Zürich']) {
    const { note, unread } = await search({ query });
    expect(note).toMatch(/bad\.pdf \(.*damaged.*build\/ \(in \.gitignore.*old\.csv \(not UTF-8/);
    expect(unread[0]).toEqual({ source: 'bad.pdf', reason: expect.stringContaining('damaged') });
  }
  expect((await search({ query: 'Bern', path: 'build/out' })).note).toMatch(/^No matches.*build\/ \(in \.gitignore/);
});

test('no tool shows the rest of a hyphenated word as a whole one', async () => {
  const { search_files, grep, read_file } = toolsAt(folderWith({ a: 'The toy is un-\r\nsafe for children\r\n' }));
  expect((await grep({ pattern: 'children' })).text).toBe(`a:2:${CUT}safe for children`);
  expect((await grep({ pattern: 'children', context: 1 })).text).toBe('a:1:The toy is un-\na:2:safe for children');
  expect((await read_file({ path: 'a', offset: 2 })).text).toBe(`2\t${CUT}safe for children`);
  expect((await search_files({ query: 'children' })).text).toBe('a:1:The toy is un-\na:2:safe for children');
  const far = searcher({ a: `${'and so it goes on\n'.repeat(9)}un-\nsafe for children` });
  expect((await far({ query: 'children' })).text).toBe(`a:11:${CUT}safe for children`);
});
