// npm under the checkout's settings, in a project small enough to be quick.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { scratch } from './support.js';

function npm(args, manifest) {
  const cwd = scratch({
    ...(existsSync('.npmrc') && { '.npmrc': readFileSync('.npmrc') }),
    'package.json': JSON.stringify({ name: 'shop', version: '1.0.0', type: 'module', ...manifest }),
    'scripts/setup.js': readFileSync('scripts/setup.js'),
    'scripts/prepare.js': readFileSync('scripts/prepare.js'),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: {} }),
    'main.js': 'console.log(JSON.stringify(process.argv.slice(3))); process.exitCode = Number(process.argv[2]);',
  });
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name)));
  return spawnSync('npm', ['--offline', ...args], { cwd, env, encoding: 'utf8' });
}

test.each([0, 3])('`npm start -s` prints only what a command that exits with %i prints', (code) => {
  const outcome = npm(['start', '-s', '--', '--json'], { scripts: { start: `node main.js ${code}` } });
  expect(outcome).toMatchObject({ status: code, stdout: '["--json"]\n' });
});

test.each(['install', 'start -s'])('`npm %s` says why an install failed, on standard error', (command) => {
  const manifest = { scripts: { start: 'node scripts/setup.js' }, dependencies: { kettle: 'file:kettle.tgz' } };
  const cause = expect.stringMatching(/no such file or directory.*kettle\.tgz/);
  const outcome = npm(command.split(' '), manifest);
  expect(outcome).toMatchObject({ stdout: '', stderr: cause });
  expect(outcome.status).toBeGreaterThan(0);
});

test('a build without its dependencies, as npm tries for a global install from git, says what to do', () => {
  const outcome = npm(['run', 'prepare'], { scripts: { prepare: 'node scripts/prepare.js' } });
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringMatching(/npm ci.*npm link/) });
});
