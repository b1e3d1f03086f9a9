import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { folderWith } from '../tools/support.js';

const index = (...args) =>
  spawnSync(process.execPath, ['dist/cli/main.js', 'index', ...args], { encoding: 'utf8', env: process.env });

test('index builds the index with no server and no key, and names what it left out', () => {
  const root = folderWith({ a: 'text', 'bad.pdf': '%PDF-1.7 and no more' });
  expect(index('--root', root)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Indexed 1 file under .*damaged.*:\n {4}bad\.pdf\n$/s),
  });
  expect(JSON.parse(index('--root', root, '--json').stdout)).toMatchObject({
    root,
    indexed: 1,
    skipped: [{ path: 'bad.pdf', kind: 'failed' }],
  });
  expect(index('--root', `${root}/a`)).toMatchObject({ status: 2, stderr: expect.stringContaining('not a folder') });
});
