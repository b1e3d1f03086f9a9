// Each attempt is a real process, which dies.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';

const home = mkdtempSync(join(tmpdir(), 'dogged-crashes-'));
afterAll(() => rmSync(home, { recursive: true }));

const KILL = "process.kill(process.pid, 'SIGKILL')";
const later = (code) => `await new Promise((done) => setTimeout(done, 5)); ${code}`;
const FROM_OUTSIDE = { call: later('arm()'), beside: `setInterval(() => armed && ${KILL}, 5)` };

/** Gives the kills that the attempt found on record. */
function attempt(name, number, { call = '', beside = '' }) {
  const program = `import { writeSync } from 'node:fs';
    import { CallRecord } from './dist/activities/crash-guard.js';
    let armed = false;
    const arm = () => { armed = true; };
    const record = new CallRecord(${JSON.stringify(name)}, ${number});
    writeSync(1, String(record.kills));
    ${beside};
    record.watch(async () => { ${call} });`;
  const flags = ['--max-old-space-size=32', '--input-type=module', '-e', program];
  const env = { ...process.env, DOGGED_HOME: home, XDG_CACHE_HOME: home };
  const { stdout } = spawnSync('sh', ['-c', 'ulimit -c 0; exec "$@"', 'sh', process.execPath, ...flags], { env });
  return Number.parseInt(stdout.toString(), 10);
}

test.each([
  ['a kill after a wait', [{ call: later(KILL) }], 1],
  ['a full heap', [{ call: later('for (const all = []; ; ) all.push(Array(1e5).fill(1))') }], 1],
  ['an exit', [{ call: 'process.exit(1)' }], 2],
  ['a throw in its own timer', [{ call: "setTimeout(() => { throw new Error('Stray.'); })" }], 2],
  ['a kill by other code', [FROM_OUTSIDE], 0],
  ['an exit by other code', [{ beside: 'setTimeout(() => process.exit(1), 5)' }], 0],
  ['two in a row, after one from outside', [{ call: KILL }, FROM_OUTSIDE, { call: KILL }, { call: KILL }], 2],
])('%s counts as it should against the call', (name, deaths, kills) => {
  for (const [index, death] of deaths.entries()) attempt(name, index + 2, death);
  expect(attempt(name, deaths.length + 2, {})).toBe(kills);
});
