import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  condaInstaller,
  findTemporalCli,
  install,
  locateTemporalCli,
} from '../../../../src/platform/temporal/embedded/binary.js';
import { scratchFolders, writeScript } from '../scratch.js';

const scratch = scratchFolders();

function machine() {
  const env = { PATH: scratch(), XDG_CACHE_HOME: scratch(), DOGGED_NO_DOWNLOAD: '1' };
  const cache = join(env.XDG_CACHE_HOME, 'dogged');
  mkdirSync(cache);
  return { env, cache };
}

/** A conda that notes how it was called and installs a program with the given body. */
function condaThatInstalls(body) {
  const folder = scratch();
  const program = writeScript(folder, 'program', body);
  const calls = join(folder, 'calls');
  const script = `echo "$* key=$ANTHROPIC_API_KEY" >> '${calls}'; mkdir -p "$4/bin"; cp '${program}' "$4/bin/temporal"`;
  return { installer: condaInstaller(writeScript(folder, 'micromamba', script)), calls };
}

test('the setting comes before PATH, and PATH before the cache', async () => {
  const { env, cache } = machine();
  expect(locateTemporalCli(env)).toBeUndefined();
  const cached = writeScript(cache, 'temporal', '');
  expect(locateTemporalCli(env)).toEqual({ path: cached, source: 'cache' });
  const onPath = writeScript(env.PATH, 'temporal', '');
  expect(locateTemporalCli(env)).toEqual({ path: onPath, source: 'PATH' });
  const chosen = writeScript(env.PATH, 'temporal-1.5', '');
  for (const setting of [chosen, relative('.', chosen), 'temporal-1.5']) {
    expect(await findTemporalCli({ env: { ...env, DOGGED_TEMPORAL_CLI: setting } })).toBe(chosen);
  }
});

test('a folder, a plain file and a relative PATH entry are passed over', () => {
  const [withFolder, withFile, withProgram] = [scratch(), scratch(), scratch()];
  mkdirSync(join(withFolder, 'temporal'));
  writeFileSync(join(withFile, 'temporal'), '');
  writeScript(withProgram, 'temporal', '');
  const PATH = [withFolder, withFile, relative('.', withProgram), ''].join(delimiter);
  expect(locateTemporalCli({ ...machine().env, PATH })).toBeUndefined();
});

test('a wrong setting is an error, even with another copy at hand', () => {
  const { env } = machine();
  writeScript(env.PATH, 'temporal', '');
  expect(() => locateTemporalCli({ ...env, DOGGED_TEMPORAL_CLI: '/no/such' })).toThrow(/"\/no\/such", which is not/);
});

test('a machine that must not download is told how to install, and conda is left alone', async () => {
  const { env, cache } = machine();
  writeScript(env.PATH, 'micromamba', 'exit 1');
  await expect(findTemporalCli({ env })).rejects.toThrow(/DOGGED_NO_DOWNLOAD is set.*brew install temporal/);
  expect(readdirSync(cache)).toEqual([]);
});

test('two installs at once ask conda-forge once, and clear what an interrupted one left', async () => {
  const { env, cache } = machine();
  mkdirSync(join(cache, 'staging-interrupted/env'), { recursive: true });
  const { installer, calls } = condaThatInstalls('echo temporal version 1');
  const options = { env: { PATH: process.env.PATH, ANTHROPIC_API_KEY: 'sk-secret' } };
  const failures = await Promise.all([1, 2].map(() => install(join(cache, 'temporal'), [installer], options)));

  expect(failures).toEqual([[], []]);
  expect(readFileSync(calls, 'utf8')).toMatch(
    /^create --yes --prefix \S+ --override-channels --channel conda-forge temporalio-cli key=\n$/,
  );
  expect(locateTemporalCli(env)?.source).toBe('cache');
  expect(readdirSync(cache).sort()).toEqual(['locks', 'temporal']);
});

test('each failed source gives its cause, caches nothing, and lets the next one try', async () => {
  const { env, cache } = machine();
  const failing = [
    condaInstaller(writeScript(scratch(), 'conda', 'echo Solving >&2; echo No such package >&2; exit 1')),
    condaInstaller(writeScript(scratch(), 'mamba', 'exit 0')),
    condaThatInstalls('exit 9').installer,
  ];
  expect(await install(join(cache, 'temporal'), failing, {})).toEqual([
    'conda-forge with conda: No such package',
    'conda-forge with mamba: it installed no program named temporal',
    'conda-forge with micromamba: it ended with 9',
  ]);
  expect(locateTemporalCli(env)).toBeUndefined();
  expect(await install(join(cache, 'temporal'), [...failing, condaThatInstalls('').installer], {})).toEqual([]);
  expect(locateTemporalCli(env)?.source).toBe('cache');
});
