// `node test/compat/record-reports.js CHECKOUT FOLDER` stores what a release reports of its own recorded database.
// The recording's worker is gone by now, so the calls that it left in flight are lost, as a later release finds them.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { openRelease } from './release.js';
import { SCENARIOS, scenarioNameIn, TASK_QUEUE } from './scenarios.js';

const HEARTBEATS_END_MS = 10_000;

const [checkout, folder] = process.argv.slice(2);
const release = openRelease(checkout);
const home = mkdtempSync(join(tmpdir(), 'dogged-home-'));
process.env.DOGGED_HOME = home;
mkdirSync(join(home, 'temporal'));
writeFileSync(join(home, 'temporal/temporal.db'), gunzipSync(readFileSync(join(folder, 'temporal.db.gz'))));

try {
  const dogged = await (await release.load('client')).connect({ taskQueue: TASK_QUEUE });
  await sleep(HEARTBEATS_END_MS);
  const reports = (await dogged.list({ subAgents: true })).map(async ({ id, question }) => [
    id in SCENARIOS ? id : scenarioNameIn(question),
    await dogged.get(id).report(),
  ]);
  const byName = Object.fromEntries(await Promise.all(reports));
  writeFileSync(join(folder, 'reports.json.gz'), gzipSync(JSON.stringify(byName)));
  await dogged.close();
} finally {
  await release.json(['down']);
  rmSync(home, { recursive: true });
}
