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

test('index goes on without the local model, and fails when the server that was named does', () => {
  const root = folderWith({ a: 'text' });
  expect(index('--root', root, '--embeddings', 'local')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\n0 of 1 piece .*by words only.*DOGGED_MODELS/),
  });
  const { status, stdout } = index('--root', root, '--embeddings', 'http://127.0.0.1:1', '--json');
  expect([status, JSON.parse(stdout).vectors.problem]).toEqual([1, expect.stringContaining('127.0.0.1:1')]);
  expect(index('--root', root, '--embeddings', 'on')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--embeddings must be local, off, or a URL'),
  });
});
