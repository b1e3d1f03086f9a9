import { utils, write } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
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
