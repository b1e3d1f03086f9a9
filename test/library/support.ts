import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { afterEach } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { makeFolder } from '../support/shop.js';
import { until } from '../support/waiting.js';

export const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));

export const tool = (name, run, settings = {}) =>
  defineTool({ name, description: name, schema: z.looseObject({}), run, ...settings });

export const readApprovals = (run) =>
  until(async () => {
    const { approvals } = await run.status();
    return approvals.length > 0 && approvals;
  });

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
export const afterTest = (cleanup) => cleanups.push(cleanup);

export function scratch(files = {}) {
  const folder = makeFolder(files);
  afterTest(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Serves on loopback for the length of one test, and returns the URL. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Starts a program that uses the shared Temporal server. `ended` gives its output, and rejects with it on failure. */
export function launch(program, args, { cwd, env } = {}) {
  const options = { cwd, env: { ...process.env, TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS, ...env } };
  const { promise: ended, resolve, reject } = deferred();
  const child = execFile(program, args, options, (error, stdout, stderr) =>
    error && !child.killed ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
  );
  child.stdin.end();
  afterTest(() => child.kill('SIGKILL'));
  return { child, ended };
}

function deferred() {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
}

export const node = (args, options) => launch(process.execPath, args, options);
