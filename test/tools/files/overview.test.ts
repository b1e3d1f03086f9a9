import { expect, test } from '@jest/globals';
import { describeRoot } from '../../../src/tools/files/overview.js';
import { Root } from '../../../src/tools/files/root.js';
import { folderWith } from '../support.js';

const overview = (files) => describeRoot(new Root(folderWith(files), false), new AbortController().signal);

test('counts files by type, without secret or ignored ones, and gives no part of a name', async () => {
  const text = await overview({
    'papers/a.pdf': '',
    'papers/old/b.PDF': '',
    'data/c.csv': '',
    'README.md': '',
    'server.key': '',
    'offer.acme': '',
    '.ssh/work': '',
    '.gitignore': 'build',
    'build/out.js': '',
  });
  expect(text).toBe('The root holds 6 files in 4 folders: other (2), .pdf (2), .md (1), .csv (1).');
});

test('says so when there is nothing', async () => {
  expect(await overview({})).toBe('The root holds no files to search.');
});
