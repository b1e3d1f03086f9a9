// The built command in real processes, with only the model scripted.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterEach, expect } from '@jest/globals';
import { stopServer } from '../../src/platform/temporal/embedded/server.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { shellQuote } from '../../src/workflows/rules/text.js';
import { FILES, makeFolder } from '../support/shop.js';
import { until } from '../support/waiting.js';

export const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
export const MAIN = fileAt('../../dist/cli/main.js');

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function scratch(files = {}) {
  const folder = makeFolder(files);
  cleanups.push(() => rmSync(folder, { recursive: true }));
  return folder;
}

function launch(program, args, { input, ...options }) {
  const child = spawn(program, args, options);
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      seen[name] += text;
    });
  }
  if (input !== undefined) child.stdin.end(input);
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, ...seen }));
  const stop = (signal) => {
    child.kill(signal);
    return ended;
  };
  cleanups.push(() => stop('SIGKILL'));
  const shows = (text) =>
    until(() => {
      const all = seen.stdout + seen.stderr;
      if (!all.includes(text) && child.exitCode !== null) throw new Error(`It ended without "${text}":\n${all}`);
      return all.includes(text);
    }, text);
  return { child, seen, ended, stop, shows };
}

/** A user with a project folder, a home and a key. With `embedded`, they have a Temporal server of their own. */
export async function newUser(script = [], { embedded = false, files = {} } = {}) {
  const root = scratch({ ...FILES, ...files });
  const home = scratch();
  const model = await startScriptedModel(script);
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|DOGGED_CONFIG|FORCE_COLOR)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...model.env,
    ...(embedded ? {} : { TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS }),
    DOGGED_HOME: home,
    // No profile of the person who runs the tests may stand in for a missing key.
    HOME: home,
    XDG_CONFIG_HOME: home,
  };
  cleanups.push(async () => {
    await Promise.all([model.close(), stopServer(env)]);
    expect(model.rejections).toEqual([]);
  });

  const settle = (options = {}) => ({ cwd: root, ...options, env: { ...env, ...options.env } });
  const begin = (args, options = {}) => launch(process.execPath, [options.main ?? MAIN, ...args], settle(options));
  const dogged = (args, options) => begin(args, options).ended;
  return {
    root,
    home,
    env,
    model,
    begin,
    dogged,
    /** Runs a command that must succeed, and returns its JSON. */
    async json(args, options) {
      const { code, stdout, stderr } = await dogged([...args, '--json'], options);
      expect({ code, stderr }).toMatchObject({ code: 0 });
      return JSON.parse(stdout);
    },
    /** As `begin`, on a pseudo-terminal. All that it shows arrives as standard output. */
    onTerminal(args) {
      const line = `stty cols 70 rows 30; exec ${[process.execPath, MAIN, ...args].map(shellQuote).join(' ')}`;
      return launch('script', ['-qefc', line, '/dev/null'], settle({ env: { TERM: 'xterm', SHELL: '/bin/sh' } }));
    },
  };
}

/** The shared server holds every test's runs. */
export const uniqueId = (name) => `${name}-${Math.random().toString(36).slice(2, 8)}`;

export function expectOneLine(outcome, pattern, code = 2) {
  expect(outcome).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(/^error: [^\n]+\n$/) });
  expect(outcome.stderr).toMatch(pattern);
}

/** A reply that never comes, for a call that is to be in flight when something happens. */
export const never = (turn) => once(turn.signal, 'abort').then(() => 'unheard');
