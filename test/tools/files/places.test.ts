import { utils, write } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { SourceTally } from '../../../src/runs/history/account/sources.js';
import { check, ref } from '../../evidence/support.js';
import { folderWith } from '../support.js';
import { cite, toolboxAt } from '../toolbox-support.js';

function workbook(sheets) {
  const book = utils.book_new();
  for (const [name, rows] of Object.entries(sheets)) utils.book_append_sheet(book, utils.aoa_to_sheet(rows), name);
  return write(book, { type: 'buffer' });
}

const SALES = [
  ['Sales in thousands'],
  ['Unaudited'],
  [],
  ['Region', 'Units', 'Price'],
  ['North', 120, 7],
  [],
  ['South', 450, 9],
];

test('a quote from a workbook has its sheet and row, and the header below the title', async () => {
  const notes = [['first\nsecond'], [], ['the last remark']];
  const tools = await toolboxAt(folderWith({ 'sales.xlsx': workbook({ Notes: notes, 'Q1, final': SALES }) }));
  const read = await tools.read_file({ path: 'sales.xlsx' });
  expect(read.text).toContain('--- sheet Q1, final ---');
  expect(cite(read, 'the last remark')).toMatchObject({ sheet: 'Notes', row: 3 });
  expect(cite(read, 'North | 120')).toMatchObject({ sheet: 'Q1, final', row: 5 });
  expect(cite(read, 'North | 120').context).toMatch(
    /^\| Sales in thousands.*\n\| Region \| Units \| Price \|\n\| North/,
  );
  for (const output of [read, await tools.grep({ pattern: 'South' }), await tools.search_files({ query: 'South' })]) {
    expect(cite(output, 'South | 450')).toMatchObject({ sheet: 'Q1, final', row: 7 });
  }
});

test('the header of a CSV is found below its title, and one with an empty corner stays the header', async () => {
  const files = {
    'a.csv': 'Staff list,,\n,,\nName,Site,Age\nAnn,Leeds,41\n',
    'b.csv': ',Site\nAnn,Leeds\nBo Larsen,York\n',
  };
  const { read_file } = await toolboxAt(folderWith(files));
  expect(cite(await read_file({ path: 'a.csv' }), 'Leeds,41').context).toBe('Name | Site | Age\nAnn | Leeds | 41');
  expect(cite(await read_file({ path: 'b.csv' }), 'Bo Larsen').context).toBe('| Site\nBo Larsen | York');
});

test('a quote from a document without pages has the nearest heading, even one that was not shown', async () => {
  const html =
    '<!-- saved from url=(0020)https://example.org/ --><!doctype html><h1>Terms</h1><p>Read on.</p><h2><b>Notice</b></h2><pre># no heading</pre><p>Give thirty days.</p>';
  const { grep } = await toolboxAt(folderWith({ 'terms.html': html }));
  expect(cite(await grep({ pattern: 'thirty' }), 'Give thirty days').heading).toBe('Notice');
});

test('a count can be cited, also for none, and its footnote says what was not searched', async () => {
  const { grep } = await toolboxAt(
    folderWith({ 'a.txt': 'aye aye\nno\naye', 'b.txt': 'aye', 'c.txt': 'no', 'd.bin': '\0\0' }),
  );
  const output = await grep({ pattern: 'aye', count: true });
  expect(output.text.split('\n').slice(2)).toEqual([
    '| Total: 2 of 3 searched files | 4 | 3 |',
    '| a.txt | 3 | 2 |',
    '| b.txt | 1 | 1 |',
  ]);
  const claim = (figure) => check(`There are ${figure} ayes.${ref('searched files | 4')}`, [{ id: 'S1', ...output }]);
  expect([4, 5].map((figure) => claim(figure).statements[0].check)).toEqual(['quoted', 'flagged']);
  expect(claim(4).citations[0].notes).toEqual(['Not searched: d.bin (binary).']);
  expect(cite(await grep({ pattern: 'veto', count: true }), 'Total: 0 of 3 searched files').verified).toBe(true);
});

test('an ignored folder and UTF-16 with no mark are listed as unread, the folder until it is searched', async () => {
  const files = { '.gitignore': 'old/', 'old/a.txt': 'the answer', 'b.txt': Buffer.from('the answer', 'utf16le') };
  const tools = await toolboxAt(folderWith(files));
  const tally = new SourceTally();
  const unreadAfter = async (tool, args) => {
    tally.addOutput({ tool, args }, await tools[tool](args));
    return tally.list().unread.map(({ source }) => source);
  };
  expect(await unreadAfter('search_files', { query: 'answer' })).toEqual(['old/', 'b.txt']);
  expect(await unreadAfter('grep', { pattern: 'answer' })).toEqual(['old/', 'b.txt']);
  expect(await unreadAfter('grep', { pattern: 'answer', path: 'old' })).toEqual(['b.txt']);
});
