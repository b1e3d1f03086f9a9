// What a release gives when it is used: each command's JSON and exit code, the library's results, and the signals.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitFor } from '../release.js';

const TEXT = 'The shop takes payments through a single gateway.';
const ANSWER = `<cite src="S1">${TEXT}</cite> <cite src="S1">The shop takes no payments at all.</cite>`;
const read = (offset) => ({ tool: 'read_file', args: { path: 'README.md', offset } });
const script = ({ kind, depth }) => (kind === 'step' && depth === 0 ? { calls: [read(1), read(2)] } : ANSWER);

const RUN_OPTIONS = {
  model: 'claude-sonnet-5-6',
  effort: 'low',
  preset: 'code',
  system: 'Be brief.',
  tools: ['read_file'],
  approve: ['read_file'],
  approvalTimeout: '1h',
  domains: ['example.com'],
  memory: 'library',
  maxSteps: 9,
  maxUsd: 1,
  maxTokens: 500_000,
  maxTime: '1h',
  contextTokens: 100_000,
  resultChars: 4000,
  parallelCalls: 2,
  repeatLimit: 3,
  repeatWindow: 10,
  prices: { other: { input: 1, output: 2, cacheWrite: 1, cacheRead: 1, contextWindow: 8000 } },
};

const twoCallsWait = (run) => waitFor(async () => (await run.status()).approvals.length === 2);

async function useLibrary(surface, dogged) {
  const note = (name, value) => surface.addValue(`result ${name}`, value);
  const run = await dogged.start({ question: 'How are payments taken?', id: 'library', ...RUN_OPTIONS });
  await twoCallsWait(run);
  note('status', await run.status());
  const { definition } = await dogged.temporal.workflow.getHandle(run.id).query('__temporal_workflow_metadata');
  for (const { name } of definition.signalDefinitions) surface.add(`signal ${name}`);
  surface.add(`workflow ${definition.type}`);

  await run.steer('Be brief.');
  let decided = false;
  for await (const event of run) {
    // Whether a follower catches the model writing is a matter of timing.
    if (event.type !== 'writing') note(`event ${event.type}`, event);
    if (decided || event.approvals?.length !== 2) continue;
    decided = true;
    note('approve', await run.approve('1.1'));
    note('deny', await run.deny('1.2', 'Once is enough.'));
  }
  note('result', await run.result());
  note('report', await run.report());
  for await (const step of run.trace()) note('trace', step);
  note('readMemory', await dogged.readMemory('library'));
}

async function useClosedRun(command) {
  await command('run', 'How are payments taken?', '--id', 'closed', '--memory', 'notes');
  for (const name of ['report', 'trace', 'follow', 'resume']) await command(name, 'closed');
  await command('report --out', 'report.html', 'closed');
  await command('memory show', 'notes');
  await command('memory clear', 'notes');
  await command('extend', 'closed', 'And refunds?');
  await command('fork', 'closed', '--at', '1');
}

async function useOpenRun(command, dogged) {
  await command('start', 'How are payments taken?', '--id', 'open', '--approve', 'read_file');
  await twoCallsWait(dogged.get('open'));
  await command('status', 'open');
  await command('list');
  await command('pause', 'open');
  await command('steer', 'open', 'Be brief.');
  await command('approve', 'open', '1.1');
  await command('deny', 'open', '1.2', '--reason', 'Once is enough.');
  await command('wrap-up', 'open');
  await command('start --from', 'questions.jsonl');
  await command('cancel', 'listed');
}

export async function addObserved(surface, release) {
  const cwd = mkdtempSync(join(tmpdir(), 'dogged-surface-'));
  writeFileSync(join(cwd, 'README.md'), `# Shop\n\n${TEXT}\n`);
  writeFileSync(join(cwd, 'questions.jsonl'), '{"id": "listed", "question": "Why?", "approve": ["read_file"]}');
  const model = await (await release.load('testing')).startScriptedModel(script);
  Object.assign(process.env, model.env, { DOGGED_HOME: join(cwd, 'home') });
  const shared = ['--task-queue', 'surface'];

  async function command(name, ...args) {
    const queue = /^(run|start|doctor|memory clear)/.test(name) ? shared : [];
    const { code, value } = await release.json([...name.split(' '), ...args, ...queue], { cwd });
    surface.add(`exit code of ${name}`, String(code));
    surface.addValue(`json ${name}`, value);
  }

  let worker;
  try {
    await command('up');
    worker = release.spawn(['worker', '--json', ...shared], { cwd });
    const failed = worker.ended.then(({ stderr }) => [`The worker ended: ${stderr}`]);
    surface.addValue('json worker', JSON.parse((await Promise.race([once(worker.child.stdout, 'data'), failed]))[0]));
    const dogged = await (await release.load('client')).connect({ taskQueue: 'surface' });
    // All must end before `down`, or a late command would start the server again.
    const outcomes = await Promise.allSettled([
      useLibrary(surface, dogged),
      useClosedRun(command),
      useOpenRun(command, dogged),
      command('demo'),
    ]);
    for (const { reason } of outcomes) if (reason) throw reason;
    surface.addValue('result list', await dogged.list());
    await command('doctor');
  } finally {
    worker?.child.kill('SIGKILL');
    await Promise.all([command('down'), model.close()]);
    rmSync(cwd, { recursive: true });
  }
}
