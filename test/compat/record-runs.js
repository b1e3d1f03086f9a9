// `node test/compat/record-runs.js CHECKOUT FOLDER HOST` plays the scenarios on a release and stores its server's database.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { startReceiver, WEBHOOK_SECRET } from './receiver.js';
import { openRelease, waitFor } from './release.js';
import { questionOf, replyTo, SCENARIOS, STORED_FILES, scenarioOf, stockTool, TASK_QUEUE } from './scenarios.js';

/** Temporal sets a run's deletion date when it closes. */
const RETENTION = { seconds: 100 * 365 * 86_400 };
const POLLS_END_MS = 3000;

// Temporal stores each failure's stack.
Error.stackTraceLimit = 0;

/** Removes the server's own workflows. It makes them again when it starts. */
const SYSTEM = "namespace_id = (SELECT id FROM namespaces WHERE name = 'temporal-system')";
const SCRUB = `
  DELETE FROM executions WHERE ${SYSTEM};
  DELETE FROM current_executions WHERE ${SYSTEM};
  DELETE FROM history_node WHERE tree_id NOT IN (SELECT run_id FROM executions);
  DELETE FROM history_tree WHERE tree_id NOT IN (SELECT run_id FROM executions);
  DELETE FROM cluster_membership;
  VACUUM`;

const [checkout, folder, hostname] = process.argv.slice(2);
const release = openRelease(checkout);
const [client, worker, testing] = await Promise.all(['client', 'worker', 'testing'].map(release.load));
const { Client, Connection } = release.dependency('@temporalio/client');
const { DefaultLogger, Runtime } = release.dependency('@temporalio/worker');
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'OFF', forward: {} } } });
const [home, root] = ['home', 'root'].map((name) => mkdtempSync(join(tmpdir(), `dogged-${name}-`)));
for (const [name, text] of Object.entries(STORED_FILES)) writeFileSync(join(root, name), text);

const held = new Set();
const landings = [];
function hold(scenario) {
  held.add(scenario);
  return new Promise((land) => scenario.lands && landings.push(land));
}

const model = await testing.startScriptedModel(async (turn) => {
  const scenario = scenarioOf(turn);
  if (scenario.rejects?.(turn)) return { status: scenario.status ?? 401 };
  if ((scenario.hangs ?? scenario.lands)?.(turn)) await hold(scenario);
  return replyTo(turn);
});
Object.assign(process.env, model.env, { DOGGED_HOME: home, DOGGED_WEBHOOK_SECRET: WEBHOOK_SECRET });
const isUndelivered = ({ data }) => SCENARIOS[data.id]?.undelivered;
const receiver = await startReceiver(isUndelivered);
const ids = {};

async function startServer() {
  const { address } = (await release.json(['up'])).value;
  const connection = await Connection.connect({ address });
  const config = { workflowExecutionRetentionTtl: RETENTION };
  await connection.workflowService.updateNamespace({ namespace: 'default', config });
  // The server caches a namespace's settings.
  await release.json(['down']);
  const restarted = await Connection.connect({ address: (await release.json(['up'])).value.address });
  return new Client({ connection: restarted });
}

async function play(dogged, temporal, [name, scenario]) {
  const { subAgent, options, begin, prepare, closed, waitsFor, hangs, lands, inTool } = scenario;
  const run = subAgent
    ? dogged.get(subAgent)
    : await (begin?.(dogged) ?? dogged.start({ id: name, question: questionOf(name), ...options }));
  ids[name] = run.id;
  const reaches = (reason) => waitFor(async () => (await run.report()).reason === reason);
  await prepare?.(run, reaches, temporal);
  if (hangs || lands || inTool) await waitFor(() => held.has(scenario));
  if (waitsFor) await reaches(waitsFor);
  if (subAgent) await waitFor(() => run.report().catch(() => false));
  if (closed) await run.result();
  if (scenario.undelivered) await waitFor(() => receiver.messages.some(isUndelivered));
}

async function playAll(temporal) {
  const dogged = await client.connect({ client: temporal, taskQueue: TASK_QUEUE });
  const tools = [stockTool(worker, release.dependency('zod').z, () => hold(SCENARIOS['in-tool-call']))];
  const settings = { shutdownGraceTime: '1h' };
  const serving = await worker.createWorker({
    root,
    tools,
    taskQueue: TASK_QUEUE,
    notify: receiver.url,
    temporal: settings,
  });
  void serving.run();
  const scenarios = Object.entries(SCENARIOS);
  const playThose = (chosen) =>
    Promise.all(scenarios.filter(([, each]) => chosen(each)).map((each) => play(dogged, temporal, each)));
  await playThose(({ queued }) => !queued);
  const describe = async (id) => (await temporal.workflow.getHandle(id).describe()).raw;
  const idsOf = (chosen) => scenarios.flatMap(([name, each]) => (chosen(each) ? ids[name] : []));
  for (const id of idsOf(({ queued }) => !queued)) await waitFor(async () => !(await describe(id)).pendingWorkflowTask);

  serving.shutdown();
  await sleep(POLLS_END_MS);
  for (const land of landings) land();
  for (const id of idsOf(({ lands }) => lands)) await waitFor(async () => (await describe(id)).pendingWorkflowTask);
  await playThose(({ queued }) => queued);

  return { schedules: await dogged.schedules.list(), webhook: receiver.messages.find(isUndelivered) };
}

function compactDatabase() {
  const database = join(home, 'temporal/temporal.db');
  // Not libsql, which refuses the double-quoted strings in Temporal's schema.
  execFileSync('sqlite3', [database, '.dbconfig dqs_ddl on', '.dbconfig dqs_dml on', SCRUB]);
  const bytes = readFileSync(database);
  const leaked = [`@${hostname}`, `${hostname}:`, homedir(), home, root, resolve(checkout)].filter((text) =>
    bytes.includes(text),
  );
  if (leaked.length > 0) throw new Error(`The database names this machine: ${leaked.join(', ')}`);
  return bytes;
}

try {
  const pending = await playAll(await startServer()).finally(() => release.json(['down']));
  if (model.rejections.length > 0) throw new Error(model.rejections.join('\n'));
  writeFileSync(join(folder, 'temporal.db.gz'), gzipSync(compactDatabase(), { level: 9 }));
  writeFileSync(join(folder, 'pending.json.gz'), gzipSync(JSON.stringify(pending)));
} finally {
  for (const path of [home, root]) rmSync(path, { recursive: true });
}
// The worker is left in mid-call, as after a crash.
process.exit();
