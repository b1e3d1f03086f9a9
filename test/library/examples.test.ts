import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { SMTPServer } from 'smtp-server';
import { privateTaskQueue } from '../../src/platform/home.js';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { afterTest, fileAt, node, readApprovals, scratch, serve } from './support.js';

const startAgent = useAgents();
const example = (name) => fileAt(`../../examples/${name}.js`);
/** Answers with the results, as code, which needs no evidence. */
const echo = (calls) => (turn) =>
  turn.depth === 0 ? { calls } : ['```', ...turn.results.map((each) => each.text), '```'].join('\n');

/** Runs the command with an example as its config, and returns a handle on the run. */
async function runWith(name, { dogged, model, root, taskQueue: id }, env) {
  const args = [fileAt('../../dist/cli/main.js'), 'run', 'Do it.', '--id', id, '--config', example(name)];
  const { child, ended } = node(args, { cwd: root, env: { ...model.env, ...env } });
  await Promise.race([ended, until(() => model.requests.length > 0 || child.exitCode !== null)]);
  return { run: dogged.get(id), ended };
}

test('the service starts a run and streams its progress', async () => {
  const { root, startWorker } = await startAgent([call('list_dir', {}), 'A shop.'], { serve: false });
  await startWorker({ taskQueue: privateTaskQueue(root) });
  const { child, ended } = node([example('service')], { cwd: root, env: { PORT: '0' } });
  const [address] = await Promise.race([once(child.stdout, 'data'), ended]);
  const runs = `http://127.0.0.1:${JSON.parse(address).port}/runs`;

  const id = await (await fetch(runs, { method: 'POST', body: 'What is this?' })).text();
  const lines = (await (await fetch(`${runs}/${id}`)).text()).trim().split('\n');
  const events = lines.map((line) => JSON.parse(line));
  expect(events.filter(({ type }) => type === 'step')).toHaveLength(2);
  expect(events.at(-1)).toMatchObject({ type: 'end', result: { answer: 'A shop.', budget: { usd: 0.5 } } });
  expect((await fetch(runs, { method: 'POST', body: ' ' })).status).toBe(400);
  expect((await fetch(`${runs}/no-such-run`)).status).toBe(404);
});

test('the weather in Tokyo and a sum are found with two calls in one turn', async () => {
  const asked = [];
  const url = await serve((request, response) => {
    asked.push(request.url);
    const place = { results: [{ name: 'Tokyo', country: 'Japan', latitude: 35.6895, longitude: 139.69171 }] };
    const forecast = {
      current: { time: '2026-12-25T09:00', interval: 900, temperature_2m: 8.4, wind_speed_10m: 11.2 },
    };
    response.statusCode = asked.length === 1 ? 503 : 200;
    response.end(JSON.stringify(request.url.startsWith('/v1/search') ? place : forecast));
  });
  const calls = [
    { tool: 'get_weather', args: { city: 'Tokyo' } },
    { tool: 'calculate', args: { expression: '(18 * 7) + 12' } },
  ];
  const { model } = await startAgent(echo(calls), { serve: false });
  const env = { ...model.env, GEOCODING_URL: url, FORECAST_URL: url };
  const { stdout } = await node([example('weather')], { cwd: scratch(), env }).ended;

  expect(stdout).toMatch(/Tokyo, Japan: 8\.4 °C, wind 11\.2 km\/h.*138/s);
  expect(model.bill.requests).toBe(2);
  expect(asked).toEqual([
    '/v1/search?name=Tokyo&count=1',
    '/v1/search?name=Tokyo&count=1',
    '/v1/forecast?latitude=35.6895&longitude=139.69171&current=temperature_2m%2Cwind_speed_10m',
  ]);
});

test('an email is sent once it is approved, and not if it is denied', async () => {
  const inbox = [];
  const smtp = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    onData: (stream, _session, done) => text(stream).then((mail) => done(null, `Queued as ${inbox.push(mail)}`)),
  });
  await new Promise((resolve) => smtp.listen(0, '127.0.0.1', resolve));
  afterTest(() => new Promise((resolve) => smtp.close(resolve)));
  const calls = ['team@example.com', 'all@example.com'].map((to) => ({
    tool: 'send_email',
    args: { to, subject: 'Findings', text: 'One gateway.' },
  }));
  const env = { SMTP_URL: `smtp://127.0.0.1:${smtp.server.address().port}`, MAIL_FROM: 'agent@example.com' };
  const { run, ended } = await runWith('email', await startAgent(echo(calls), { serve: false }), env);

  expect(await readApprovals(run)).toMatchObject(calls);
  expect(inbox).toEqual([]);
  await run.approve('1.1');
  await run.deny('1.2', 'Too many people.');
  expect((await ended).stdout).toMatch(/Sent to team@example\.com.*denied this call\. Reason: Too many people/s);
  expect(inbox).toEqual([expect.stringMatching(/To: team@example\.com.*One gateway\./s)]);
});

test("an MCP server's tools are activities, and only the one that writes waits for approval", async () => {
  const calls = [
    { tool: 'files__read_text_file', args: { path: 'README.md' } },
    { tool: 'files__write_file', args: { path: 'INDEX.md', content: 'An index.' } },
  ];
  const agent = await startAgent(echo(calls), { serve: false });
  const { run, ended } = await runWith('mcp', agent);
  const index = join(agent.root, 'INDEX.md');

  expect(await readApprovals(run)).toEqual([{ id: '1.2', ...calls[1] }]);
  expect(existsSync(index)).toBe(false);
  await run.approve();
  expect((await ended).stdout).toContain('single gateway');
  expect(readFileSync(index, 'utf8')).toBe('An index.');
  const { events } = await agent.client.workflow.getHandle(run.id).fetchHistory();
  const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  expect(activities).toEqual(['prepare', 'think', ...calls.map(({ tool }) => tool), 'think', 'dogged.checkAnswer']);
});

test('the receiver takes what `run --notify` posts, and nothing that is signed with another secret', async () => {
  const [secret, wrong] = ['right', 'wrong'].map((word) => `whsec_${btoa(word.repeat(6))}`);
  const receiver = node([example('receiver')], { env: { PORT: '0', DOGGED_WEBHOOK_SECRET: secret } });
  const [address] = await Promise.race([once(receiver.child.stdout, 'data'), receiver.ended]);
  const { model, root } = await startAgent(() => 'A shop.', { serve: false });
  const args = ['run', 'What is this?', '--notify', `http://127.0.0.1:${JSON.parse(address).port}`];
  const runWithSecret = (DOGGED_WEBHOOK_SECRET) =>
    node([fileAt('../../dist/cli/main.js'), ...args], { cwd: root, env: { ...model.env, DOGGED_WEBHOOK_SECRET } })
      .ended;

  await expect(runWithSecret('')).rejects.toThrow('error: --notify needs DOGGED_WEBHOOK_SECRET');
  expect((await runWithSecret(secret)).stderr).not.toContain('left to deliver');
  const refused = await runWithSecret(wrong);
  expect(refused.stdout).toContain('A shop.');
  expect(refused.stderr).toMatch(/has a notification left to deliver\. The receiver answered 401\..*with --notify/);

  receiver.child.kill();
  const [, ...lines] = (await receiver.ended).stdout.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { type: 'run.ended', status: 'done', answer: 'A shop.' },
  ]);
});
