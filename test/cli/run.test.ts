import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import { call } from '../support/shop.js';
import { gate } from '../support/waiting.js';
import { expectOneLine, fileAt, never, newUser, scratch, uniqueId } from './support.js';

const CONTROLS = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;
const NO_WORKER_CODE = { env: { NODE_OPTIONS: `--import ${new URL('no-worker-code.js', import.meta.url)}` } };

test('run shows its steps on standard error and its report on standard output, with no control character', async () => {
  const user = await newUser(
    [
      {
        thinking: 'Where is it?\u009b2J',
        text: 'Looking.\u001b]0;title\u0007',
        ...call('read_file', { path: 'odd.txt' }),
      },
      'It says <cite src="S1">the gateway retries five times</cite>.\u202e\u001b[2J',
    ],
    { files: { 'odd.txt': '\u001b[31mHere the gateway retries five times.\n' } },
  );
  const id = uniqueId('plain');
  const env = { DOGGED_UI_URL: 'http://localhost:8233' };
  const { code, stdout, stderr } = await user.dogged(['run', '-', '--id', id], {
    env,
    input: '\ufeffHow\r\noften?\r\n',
  });

  expect(code).toBe(0);
  expect(stderr.split('\n').slice(0, 7)).toEqual([
    `Run ${id}`,
    `http://localhost:8233/namespaces/default/workflows/${id}`,
    'Step 1 · 49 steps, $1.99 left',
    '  Where is it?\ufffd2J',
    '  Looking.\ufffd]0;title\ufffd',
    '  1.1 → read_file odd.txt',
    expect.stringMatching(/^ {2}1\.1 ← .*Here the gateway retries five times\.$/),
  ]);
  expect(stderr).not.toMatch(/Warning|\n\s+at /);
  expect(stdout).toMatch(/^# How often\?\n[\s\S]*odd\.txt:1/);

  const [trace, again, unread] = [
    ['trace', id],
    ['resume', id, '--json'],
    ['trace', id],
  ].map((args) => user.begin(args, NO_WORKER_CODE));
  unread.child.stdout.destroy();
  expect(await unread.ended).toMatchObject({ code: 0, stderr: '' });
  const [traced, resumed] = await Promise.all([trace.ended, again.ended]);
  expect(stdout + stderr + traced.stdout + resumed.stdout).not.toMatch(CONTROLS);
  expect(JSON.parse(traced.stdout.split('\n')[0])).toEqual({
    ts: expect.stringMatching(/^\d{4}-/),
    step: 1,
    kind: 'step',
    stop_reason: 'tool_use',
    text: 'Looking.\u001b]0;title\u0007',
    tool_calls: [{ tool: 'read_file', args: { path: 'odd.txt' } }],
    ...Object.fromEntries(
      ['in_tokens', 'out_tokens', 'tokens_total', 'usd_total', 'latency_s'].map((name) => [name, expect.any(Number)]),
    ),
  });
  expect(resumed).toMatchObject({ code: 0, stderr: expect.stringContaining(`\`dogged extend ${id}\``) });
  expect(JSON.parse(resumed.stdout)).toMatchObject({ id, question: 'How\noften?', status: 'done' });
});

test('bad usage and a missing key get one line, and start no server', async () => {
  const user = await newUser([], { embedded: true });
  const cases = [
    [['run', 'Why?', '--max-step', '3'], /unknown option '--max-step'.*Did you mean --max-steps/],
    [['run', 'Why?', '--max-steps', 'ten'], /--max-steps must be a whole number/],
    [['run', 'Why?', '--tools', 'grep,reed'], /no tool named reed/],
    [['run', 'Why?', '--task-queue', 'fleet', '--allow-secrets'], /--allow-secrets is for a worker.*--worker/],
    [['start', 'Why?', '--max-usd', '0.0001'], /The minimum is \$0\.\d+ \(--max-usd\)/],
    [['run', 'Why?'], /Set ANTHROPIC_API_KEY/, { ANTHROPIC_API_KEY: '' }],
  ];
  await Promise.all(
    cases.map(async ([args, pattern, env]) => expectOneLine(await user.dogged(args, { env }), pattern)),
  );
  expect(readdirSync(user.home)).toEqual([]);
});

test('after SIGKILL of the whole command, resume goes on with budgets, detector and conversation intact', async () => {
  const inFlight = gate();
  const user = await newUser((turn) => {
    if (turn.kind === 'wrap_up') return JSON.stringify({ results: turn.allResults.length });
    if (turn.index !== 3) return call('grep', { pattern: 'handle_paymnt' });
    inFlight.open();
    return never(turn);
  });
  const id = uniqueId('killed');
  const first = user.begin(['run', 'Where are payments handled?', '--id', id, '--max-steps', '4']);
  await inFlight.opened;
  expect(await first.stop('SIGKILL')).toMatchObject({ signal: 'SIGKILL' });

  const { code, stdout, stderr } = await user.dogged(['resume', id, '--json']);
  const result = JSON.parse(stdout);
  expect(code).toBe(3);
  expect(result).toMatchObject({ status: 'exhausted', reason: 'steps', steps: 4, answer: '{"results":4}' });
  expect(stderr).toMatch(/4\.1 ← error: /);
  expect(stderr).toContain(`dogged extend ${id} --max-steps 4`);
  // Four steps, the request that the kill cut off, and the wrap-up.
  expect(user.model.requests).toHaveLength(6);
  expect(result.usd).toBeGreaterThanOrEqual(user.model.bill.usd);
});

test('Ctrl-C prints the command that resumes the run, which no other folder will serve', async () => {
  const inFlight = gate();
  const user = await newUser((turn) => {
    if (turn.index > 0) return 'Resumed.';
    inFlight.open();
    return never(turn);
  });
  const id = uniqueId("it's");
  const elsewhere = { cwd: scratch() };
  const flags = ['--root', user.root, '--allow-host', 'wiki.test:8080'];
  const first = user.begin(['run', 'Why?', '--id', id, '--json', ...flags], elsewhere);
  await inFlight.opened;

  const { code, stdout, stderr } = await first.stop('SIGINT');
  expect(code).toBe(130);
  expect(JSON.parse(stdout)).toMatchObject({ id, status: 'running' });
  expect(stderr).toContain(`dogged resume 'it'\\''s${id.slice(4)}' ${flags.join(' ')}\n`);
  expectOneLine(await user.dogged(['resume', id], elsewhere), /belongs to another folder.*--root/);
  expect(await user.json(['resume', id, ...flags], elsewhere)).toMatchObject({ status: 'done', answer: 'Resumed.' });
});

test("a named queue gets no worker without --worker, and a hosted one lets another run's call finish", async () => {
  const [otherInFlight, firstEnded] = [gate(), gate()];
  const user = await newUser(async ({ opening }) => {
    if (opening.includes('First?')) return otherInFlight.opened.then(() => 'First.');
    otherInFlight.open();
    return firstEnded.opened.then(() => call('calculate', { expression: '6 * 7' }));
  });
  const [queue, id, refusedId] = ['fleet', 'other', 'refused'].map(uniqueId);
  const other = user.begin(['run', 'Other?', '--id', id, '--task-queue', queue], NO_WORKER_CODE);
  const refused = user.dogged(['run', 'Why?', '--id', refusedId, '--task-queue', queue, '--tools', 'stock']);
  await other.shows(`\`dogged worker --task-queue ${queue}\``);
  expect(user.model.requests).toEqual([]);

  const first = user.begin(['run', 'First?', '--task-queue', queue, '--worker']);
  await first.shows('# First?');
  firstEnded.open();
  expect(await first.ended).toMatchObject({ code: 0 });
  expect(await refused).toMatchObject({ code: 2, stderr: expect.stringContaining('has no tool named stock') });
  await other.shows('1.1 → calculate');
  expect(await other.stop('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining(`follow ${id}`) });
  expect(user.model.requests).toHaveLength(2);
});

test('--config, --mcp and --memory reach the run, and the codec reaches every command', async () => {
  const everything = fileAt('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const mcp = JSON.stringify({ mcpServers: { all: { command: process.execPath, args: [everything] } } });
  const user = await newUser(
    ({ depth, results, request }) => {
      if (depth > 0) return results.map(({ text }) => text).join(' ');
      const echo = request.tools.find(({ name }) => name.endsWith('echo')).name;
      return { calls: [...call('stock', { item: 'tea' }).calls, ...call(echo, { message: 'hello' }).calls] };
    },
    { embedded: true, files: { 'mcp.json': mcp } },
  );
  const config = fileAt('team-config.js');
  const configured = { env: { DOGGED_CONFIG: config } };
  const { id, answer } = await user.json(['run', 'Tea?', '--config', config, '--mcp', 'mcp.json', '--memory', 'shop']);
  expect(answer).toMatch(/12 boxes of tea.*Echo: hello/s);

  const [notes, runs, withoutCodec] = await Promise.all([
    user.json(['memory', 'show', 'shop'], configured),
    user.json(['list'], configured),
    user.dogged(['report', id]),
  ]);
  expect(notes).toMatchObject([{ runId: id, text: expect.stringContaining('12 boxes of tea') }]);
  expect(runs).toMatchObject([{ id, question: 'Tea?' }]);
  expect(withoutCodec).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('cannot be decoded') });
  expect(await user.json(['memory', 'clear', 'shop'], configured)).toEqual({ name: 'shop', cleared: 1 });
  expect(await user.json(['memory', 'show', 'shop'], configured)).toEqual([]);
});

// The pseudo-terminal comes from util-linux's `script`.
const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('on a terminal, run shows text being written, asks for approval, and withdraws a question', async () => {
  const text = 'word '.repeat(100);
  const user = await newUser(({ depth, allResults }) => {
    if (depth === 0)
      return { text: 'Thinking out loud, a few words at a time.', chunkDelayMs: 250, ...call('hash', { text }) };
    return depth === 1 ? call('hash', { text: 'other' }) : allResults.map((result) => result.text).join('\n');
  });
  const id = uniqueId('gated');
  const terminal = user.onTerminal(['run', 'Hash it?', '--id', id, '--approve', 'hash']);
  await terminal.shows('Approve 1.1?');
  const shown = stripVTControlCharacters(terminal.seen.stdout);
  expect(shown.split('Step 1')[0]).toContain('Thinking');
  expect(shown).toContain(`"text": "${text}"`);

  // What is typed in the question's first moment is taken as meant for something else.
  await sleep(300);
  terminal.child.stdin.write('n too long\n');
  await terminal.shows('Approve 2.1?');
  await user.json(['approve', id]);
  await terminal.shows('Call 2.1 no longer waits');
  expect(await terminal.ended).toMatchObject({ code: 0 });
  const told = user.model.requests[2];
  expect(JSON.stringify(told.messages)).toMatch(/denied this call\. Reason: too long.*d9298a10d1b07358/);
});
