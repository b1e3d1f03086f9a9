import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import Database from 'libsql';
import { lazyConnection } from '../../../../src/platform/temporal/connect.js';
import { startServer, stopServer, switchVersion } from '../../../../src/platform/temporal/embedded/server.js';
import { readVersion } from '../../../../src/platform/temporal/embedded/versions.js';
import { scratchFolders, writeScript } from '../scratch.js';

const scratch = scratchFolders();
const homes = [];
afterEach(() => Promise.all(homes.splice(0).map(stopServer)));

function newMachine() {
  const bin = scratch();
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    DOGGED_HOME: scratch(),
    XDG_CACHE_HOME: scratch(),
    DOGGED_NO_DOWNLOAD: '1',
    DOGGED_TRUST_LOCAL_USERS: '1',
  };
  homes.push(env);
  const notices = [];
  const options = { env, onNotice: (notice) => notices.push(notice) };
  const real = `exec '${process.env.TEST_TEMPORAL_CLI}' "$@"`;
  return {
    bin,
    options,
    notices,
    folder: join(env.DOGGED_HOME, 'temporal'),
    /** Overwrites the `temporal` on PATH with the real one under another version, or with one that cannot serve. */
    install: (version, serve = real) =>
      writeScript(
        bin,
        'temporal',
        `[ "$1" = --version ] && echo 'temporal version 0 (Server ${version}, UI 2)' && exit\n${serve}`,
      ),
    async withWorkflows(work) {
      const connection = lazyConnection({ address: (await startServer(options)).address });
      return work(new Client({ connection }).workflow).finally(() => connection.close());
    },
  };
}

const begin = (workflowId) => (workflows) => workflows.start('any', { workflowId, taskQueue: 'none' });
const find = (id) => (workflows) =>
  workflows
    .getHandle(id)
    .describe()
    .then(
      () => true,
      () => false,
    );

test('the version that made a database serves it until a switch, which can be undone', async () => {
  const { bin, options, notices, folder, install, withWorkflows } = newMachine();
  install('1.0.0');
  await withWorkflows(begin('before'));

  install('2.0.0', 'echo "Error: no such luck"; exit 1');
  await expect(switchVersion('forward', options)).rejects.toThrow(/unchanged.*On 2\.0\.0: .*no such luck/);
  expect(await withWorkflows(find('before'))).toBe(true);
  expect(notices).toContainEqual(expect.stringContaining('Temporal 1.0.0 goes on serving'));
  await expect(switchVersion('back', options)).rejects.toThrow('no switch to undo');

  install('3.0.0');
  await switchVersion('forward', options);
  expect(readVersion(folder)).toBe('3.0.0');
  await withWorkflows(begin('after'));

  rmSync(join(bin, 'temporal'));
  await switchVersion('back', options);
  expect(readVersion(folder)).toBe('1.0.0');
  expect([await withWorkflows(find('before')), await withWorkflows(find('after'))]).toEqual([true, false]);
  await switchVersion('back', options);
  expect(await withWorkflows(find('after'))).toBe(true);

  await stopServer(options.env);
  rmSync(join(options.env.XDG_CACHE_HOME, 'dogged'), { recursive: true });
  install('4.0.0');
  await expect(startServer(options)).rejects.toThrow(/stored by Temporal server 3\.0\.0.*--switch/);
});

test('a database with no recorded version is not given to a server that needs more tables', async () => {
  const { options, folder, install } = newMachine();
  install('1.0.0');
  await startServer(options);
  await stopServer(options.env);
  rmSync(join(folder, 'temporal.version'));
  const database = new Database(join(folder, 'temporal.db'));
  database.exec('DROP TABLE signals_requested_sets');
  database.close();

  await expect(startServer(options)).rejects.toThrow(/unchanged.*lacks signals_requested_sets\./);
  expect(existsSync(join(folder, 'temporal.version'))).toBe(false);
  expect(readdirSync(folder)).toContain('temporal.db');
});
