import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parseColumn, readColumns } from '../../src/survey/index.js';
import { Root } from '../../src/tools/files/root.js';
import { itemName } from '../../src/workflows/rules/survey/reading.js';
import { folderWith, SAVED_AS } from '../tools/support.js';
import { listed } from './support.js';

const list = (files, wanted = {}) => listed(new Root(folderWith(files), false), wanted);
const names = async (files, wanted) => (await list(files, wanted)).items.map(itemName);

describe('files', () => {
  test('are all listed, with why one cannot be read, and what was left out', async () => {
    const { items, notices } = await list({
      '.env': 'KEY=1',
      '.gitignore': 'old/',
      'a.txt': 'same',
      'b/c.md': 'same',
      'd.bin': Buffer.from([1, 0, 2, 0, 0, 3]),
      'empty.txt': ' \n',
      'old/e.txt': 'ignored',
    });
    expect(items.map(({ path, problem }) => [path, problem])).toEqual([
      ['.env', 'it may hold secrets, so no tool reads it'],
      ['.gitignore', undefined],
      ['a.txt', undefined],
      ['b/c.md', undefined],
      ['d.bin', expect.stringContaining('binary')],
      ['empty.txt', 'it holds no text'],
    ]);
    expect(items[2].hash).toBe(items[3].hash);
    expect(notices).toEqual(['Left out, since .gitignore or .ignore lists them: old/.']);
  });

  test('are chosen by a glob, a name or a folder', async () => {
    const files = { 'a [1].txt': 'a', 'b/C.MD': 'c', 'b/d.txt': 'd' };
    expect(await names(files, { files: '*.md' })).toEqual(['b/C.MD']);
    expect(await names(files, { files: 'a [1].txt' })).toEqual(['a [1].txt']);
    expect(await names(files, { files: 'b' })).toEqual(['b/C.MD', 'b/d.txt']);
    await expect(list(files, { files: '*.pdf' })).rejects.toThrow('No file under the root matches "*.pdf".');
  });

  test('of a sample are drawn evenly', async () => {
    const { items } = await list(Object.fromEntries([...'abcdefghij'].map((name) => [name, name])), { sample: 2 });
    expect([items.length, items.filter(({ hash }) => hash).map(itemName)]).toEqual([10, ['c', 'h']]);
  });
});

describe('rows', () => {
  test.each([
    ['title,text\nA,"one\ntwo"\n\nTotal,three\n', ['t:2', 't:4']],
    ['Screening list\n\ntitle;text;year\nA;one, two;2020\nB;three;2021\n', ['t:4', 't:5']],
    ['title,text\nA,x\nB,y,n,n,n\nC,z,n,n,n\n', ['t:2', 't:3', 't:4']],
    ['sep=;\ntitle;text\nA;one\n', ['t:2']],
    ['{"text": "one"}\n{"text": "two"}\n', ['t:1', 't:2']],
  ])('of %j are numbered as a spreadsheet shows them', async (t, expected) => {
    expect(await names({ t }, { rows: 't' })).toEqual(expected);
  });

  test.each([
    [{ t: Buffer.from('a,b\nÖl,x\n', 'latin1') }, 't', /line 2 is not utf-8\. Save it as "CSV UTF-8"/],
    [{ t: 'a,b\n' }, 't', /no rows/],
    [{ t: 'a,b\n1,2\n' }, '../t', /outside the root/],
    [{ '.env': 'a,b\n1,2\n' }, '.env', /may hold secrets/],
  ])('that cannot be read give the cause', async (files, rows, message) => {
    await expect(list(files, { rows })).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringMatching(message),
    });
  });
});

describe('columns', () => {
  const fromFile = (name, content) => readColumns(join(folderWith({ [name]: content }), name));
  const EXPECTED = [
    { name: 'Law', question: 'Which law, if any?', type: 'text' },
    { name: 'Größe', question: 'How large?', type: 'choice', choices: ['small', 'large'] },
  ];

  test.each([
    ['Law: Which: state or country?', { name: 'Law', question: 'Which: state or country?', type: 'text' }],
    ['Fee (USD): How much?', { name: 'Fee (USD)', question: 'How much?', type: 'text' }],
    ['Fee (USD) (Number): How much?', { name: 'Fee (USD)', question: 'How much?', type: 'number' }],
    ['Size (choice: a, b): Which?', { name: 'Size', question: 'Which?', type: 'choice', choices: ['a', 'b'] }],
    ['Parties', { name: 'Parties', question: 'Parties', type: 'text' }],
  ])('are read from "%s"', (text, column) => expect(parseColumn(text)).toEqual(column));

  test.each(Object.entries(SAVED_AS))('are read from files saved as %s', async (_, save) => {
    const csv =
      'My columns\n\nQuestion;Name ;Type;Choices;Notes\nWhich law, if any?;Law;;;ask Kim\n\nHow large?;Größe;Choice;small, large;\n';
    expect(await fromFile('c.csv', save(csv))).toEqual(EXPECTED);
    expect(await fromFile('c.json', save(JSON.stringify(EXPECTED, null, 1)))).toEqual(EXPECTED);
  });

  test.each([
    ['c.csv', 'name,question\nLaw,Which law, if any?\n', /row 2 has "if any\?" under no heading/],
    ['c.csv', 'name,question,type\nLaw,Which?,texte\n', /row 2: type must be one of/],
    ['c.csv', 'name,question\nLaw,Which?\nlaw,What?\n', /"law" is there twice/],
    ['c.csv', 'name,question\nLaw,Which?\n\nExported today\n', /row 4: "Exported today" has no question/],
    ['c.csv', 'Law,Which?\n', /no row has the headings/],
    ['c.json', '[\n{"name": "Law" "question": "Which?"}]', /line 2 is not valid JSON/],
    ['c.json', '[{"name": "Law", "questoin": "Which?"}]', /column 1: .*questoin/],
  ])('in a faulty %s give the cause', async (name, content, message) => {
    await expect(fromFile(name, content)).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringMatching(message),
    });
  });
});
