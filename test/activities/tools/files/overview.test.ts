import { expect, test } from '@jest/globals';
import { describeRoot } from '../../../../src/activities/tools/files/overview.js';
import { Root } from '../../../../src/activities/tools/files/root.js';
import { folderWith } from '../support.js';

const overview = (files) => describeRoot(new Root(folderWith(files), false), new AbortController().signal);

test('counts files by type and folder, and names no secret or ignored one', async () => {
  const text = await overview({
    'papers/a.pdf': '',
    'papers/old/b.PDF': '',
    'data/c.csv': '',
    'README.md': '',
    'server.key': '',
    deploy: '-----BEGIN RSA PRIVATE KEY-----',
    '.ssh/work': '',
    '.gitignore': 'build',
    'build/out.js': '',
  });
  expect(text.split('\n')).toEqual([
    'The root holds 6 files: no extension (2), .pdf (2), .md (1), .csv (1).',
    'Folders: papers/ (2), data/ (1).',
    'At the top: README.md.',
  ]);
});

test('says so when there is nothing', async () => {
  expect(await overview({})).toBe('The root holds no files to search.');
});
