import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { connect } from '../../src/client.js';
import { lazyConnection } from '../../src/platform/temporal/connect.js';
import { call } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';
import { expectOneLine, never, newUser } from './support.js';

const SPECIAL = [
  { id: 'astray', question: 'Which gateway is used?' },
  { id: 'risky', question: 'May I see the payment code?', approve: ['read_file'] },
  { id: 'long', question: 'What does every line say?', maxSteps: 3 },
  { id: 'needless', question: 'Is this needed at all?' },
  { id: 'slow', question: 'Could this go on for ever?', approve: ['read_file'] },
];
const QUESTIONS = [
  ...SPECIAL.map((entry) => JSON.stringify(entry)),
  '',
  ...Array.from({ length: 24 }, (_, index) => `What is fact number ${index}?`),
];

/** A figure with no evidence would cost a repair turn. */
const words = ['no', 'one', 'two', 'three', 'four', 'five', 'six'];

test("a user's day: start 30 runs, watch, correct, approve, close the laptop, come back and buy more", async () => {
  const [steered, laptopOpen] = [gate(), gate()];
  const user = await newUser(
    async (turn) => {
      const { opening, depth, userText, results } = turn;
      const readOn = call('read_file', { path: 'long.txt', offset: 1 + 3 * depth, limit: 3 });
      if (turn.kind === 'wrap_up') return `Stopped after ${words[turn.allResults.length]} reads.`;
      if (userText.includes('Count them')) return `${words[turn.allResults.length]} reads so far.`;
      if (opening.includes('every line')) {
        if (depth === 1) await laptopOpen.opened;
        return depth < 6 ? readOn : `Done after ${words[turn.allResults.length]} reads.`;
      }
      if (opening.includes('gateway')) {
        return depth === 0 ? steered.opened.then(() => readOn) : `I was told: ${userText}`;
      }
      if (opening.includes('payment code')) {
        if (depth === 0) return call('read_file', { path: 'src/pay.ts' });
        return `It has <cite src="${results[0].source}">export function handlePayment(order)</cite>.`;
      }
      if (opening.includes('for ever')) return readOn;
      return opening.includes('needed') ? never(turn) : 'A fact.';
    },
    { embedded: true, files: { 'questions.txt': `\ufeff${QUESTIONS.join('\r\n')}\r\n` } },
  );
  const { dogged, json, model } = user;

  // Morning: the batch goes in before any worker is up, and again with a question that was forgotten.
  const batch = await dogged(['start', '--from', 'questions.txt', '--max-usd', '0.50']);
  expect(batch.stdout.trim().split('\n')).toHaveLength(29);
  expect(batch.stderr).toMatch(/29 runs\. Worst case: \$14\.50[\s\S]*Started 29\.[\s\S]*`dogged worker`/);
  appendFileSync(join(user.root, 'questions.txt'), 'What did I forget?');
  const [again, unserved, server] = await Promise.all([
    json(['start', '--from', 'questions.txt', '--max-usd', '0.50']),
    dogged(['status', 'long']),
    json(['up']),
  ]);
  expect(again.map(({ started }) => started)).toEqual([...Array(29).fill(false), true]);
  expect(unserved.stdout).toMatch(/No worker is serving this run.*`dogged resume long`/);

  const connection = lazyConnection({ address: server.address });
  const observer = await connect({ client: new Client({ connection }) });
  const reach = (status, count) => until(async () => (await observer.list({ status: [status] })).length === count);
  const worker = user.begin(['worker']);
  await Promise.all([worker.shows('Worker ready'), reach('done', 25), reach('waiting', 2)]);

  const [open, risky, checkup, tooSoon] = await Promise.all([
    dogged(['list', '--status', 'open']),
    dogged(['status', 'risky']),
    json(['doctor']),
    dogged(['extend', 'long', '--max-steps', '5']),
  ]);
  expect(open.stdout.trim().split('\n')).toHaveLength(6);
  expect(open.stdout).toMatch(/^risky +waiting +approval +1 +\$0\.\d+ +\d+[sm] +read_file src\/pay\.ts/m);
  expect(risky.stdout).toMatch(/"path": "src\/pay\.ts"[\s\S]*`dogged approve risky 1\.1`/);
  const failing = checkup.checks.filter(
    ({ check, status }) => status !== 'ok' && check !== 'Browser' && (check !== 'Node' || status === 'fail'),
  );
  expect([checkup.checks.length, failing]).toEqual([11, []]);
  expectOneLine(tooSoon, /is open.*`dogged steer/);

  await Promise.all([
    json(['steer', 'astray', 'Look in the README.']).then(steered.open),
    json(['approve', 'risky']),
    json(['cancel', 'needless']),
    json(['pause', 'long']),
    json(['deny', 'slow', '--reason', 'Not that file.']),
  ]);
  await until(async () => (await observer.get('slow').status()).approvals[0]?.id === '2.1');
  await json(['wrap-up', 'slow']);
  await Promise.all([reach('done', 27), reach('cancelled', 1), reach('stopped', 1)]);

  // The laptop closes: the worker finishes its call in flight, and the server stops under someone who follows.
  const follower = user.begin(['follow', 'long', '--json']);
  await follower.shows('The run is paused.');
  const draining = worker.stop('SIGTERM');
  await worker.shows('Stopping');
  laptopOpen.open();
  expect(await draining).toMatchObject({ code: 0 });
  await connection.close();
  expect(await json(['down'])).toEqual({ stopped: true });

  // Evening: the run goes on until its budget is spent, and more is bought.
  const spent = await dogged(['resume', 'long']);
  expect(spent).toMatchObject({ code: 3, stdout: expect.stringContaining('Stopped after three reads.') });
  const followed = await follower.ended;
  expect(followed.code).toBe(3);
  expect(JSON.parse(followed.stdout)).toMatchObject({ status: 'exhausted', reason: 'steps', estimatedUsd: 0 });
  const extended = await json(['extend', 'long', '--max-steps', '5']);
  expect(extended).toMatchObject({ status: 'done', answer: 'Done after five reads.', steps: 6, budget: { steps: 8 } });
  const forked = await json(['fork', 'long', '--at', '2', 'Count them.']);
  expect(forked).toMatchObject({ status: 'done', answer: 'two reads so far.', steps: 3 });

  const [runs, earlier, corrected, , late, unknown] = await Promise.all([
    json(['list']),
    dogged(['report', 'long', '--round', '1']),
    json(['report', 'astray']),
    json(['report', 'risky', '--out', 'risky.html']),
    dogged(['steer', 'risky', 'One more thing.']),
    dogged(['status', 'no\u001bpe']),
  ]);
  expect(runs).toHaveLength(31);
  expect(earlier.stdout).toContain('Stopped after three reads.');
  expect(corrected.answer.match(/Look in the README/g)).toHaveLength(1);
  expect(readFileSync(join(user.root, 'risky.html'), 'utf8')).toMatch(/^<!doctype html>[\s\S]*src\/pay\.ts:3/i);
  expectOneLine(late, /has ended.*`dogged extend/);
  expectOneLine(unknown, /no run "no\ufffdpe".*`dogged list`/);
  expect(JSON.stringify(model.requests)).toContain('Reason: Not that file.');
  // Six steps and one wrap-up, and the fork's step: nothing was asked twice.
  expect(model.requests.filter(({ messages }) => JSON.stringify(messages[0]).includes('every line'))).toHaveLength(8);
}, 240_000);
