import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { replaceFile } from '../../src/platform/replace-file.js';
import { scratchFolders } from './temporal/scratch.js';

const scratch = scratchFolders();
const BUILT = new URL('../../dist/platform/replace-file.js', import.meta.url);

function replaceInShell(cwd, line, path, size) {
  const code = `process.on('SIGXFSZ', () => {}); await (await import('${BUILT}')).replaceFile('${path}', 'x'.repeat(${size}))`;
  return spawnSync('sh', ['-c', line, process.execPath, '--input-type=module', '-e', code], { cwd, encoding: 'utf8' });
}

test('a write that runs out of room fails, and leaves only the old file', () => {
  const folder = scratch();
  writeFileSync(join(folder, 'report.md'), 'old');
  expect(replaceInShell(folder, 'ulimit -f 8; exec "$0" "$@"', 'report.md', 1e5).status).not.toBe(0);
  expect(readdirSync(folder)).toEqual(['report.md']);
  expect(readFileSync(join(folder, 'report.md'), 'utf8')).toBe('old');
});

test('a link stays a link, also before its target exists, and the mode is kept', async () => {
  const folder = scratch();
  const [link, target] = [join(folder, 'latest.md'), join(folder, 'report.md')];
  symlinkSync('report.md', link);
  await replaceFile(link, 'first', 0o600);
  await replaceFile(link, Buffer.from('second'));
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect([readFileSync(target, 'utf8'), statSync(target).mode & 0o777]).toEqual(['second', 0o600]);
});

test('standard output is written to, not replaced', () => {
  const line = '"$0" "$@" | cat; echo a > log; "$0" "$@" >> log; cat log';
  expect(replaceInShell(scratch(), line, '/dev/stdout', 3).stdout).toBe('xxxa\nxxx');
});
