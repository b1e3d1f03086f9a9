// Follows docs/tutorial.md: its commands and files are taken from the page.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { never, newUser } from '../cli/support.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { launch } from './support.js';

const page = readFileSync('docs/tutorial.md', 'utf8');
const blocks = (language) =>
  [...page.matchAll(new RegExp(`^\`{3}${language}\\n(.*?)^\`{3}`, 'gms'))].map(([, text]) => text);

const cite = ({ results }, words) => `<cite src="${results[0].source}">${words}</cite>`;
const CONVERSATIONS = {
  'payment fails': [
    () => ({ text: 'I will search the notes.', ...call('grep', { pattern: 'payment' }) }),
    (turn) => `It is ${cite(turn, 'retried three times, an hour apart')}.`,
  ],
  refund: [
    () => call('read_file', { path: 'refunds.md' }),
    (turn) => (turn.index === 3 ? never(turn) : `It arrives ${cite(turn, 'within five days')}.`),
  ],
  kettles: [
    () => call('stock', { product: 'kettles' }),
    () => call('stock', { product: 'kettle' }),
    (turn) => `Yes, there are ${cite(turn, '12 units in stock')}.`,
  ],
};
const surveyed = ({ userText }) =>
  JSON.stringify({
    Retries: userText.includes('an hour apart')
      ? { value: 3, quotes: ['retried three times'] }
      : { value: null, quotes: [] },
  });
const script = (turn) =>
  turn.userText.startsWith('SURVEY:')
    ? surveyed(turn)
    : Object.entries(CONVERSATIONS)
        .find(([words]) => turn.opening.includes(words))[1]
        [turn.depth](turn);

/** A page's line is shown if it is there but for its numbers, such as ports, costs and times. */
function expectShown(printed, { stdout, stderr }) {
  const blur = (text) => text.replace(/\d[\d.,]*[a-z]?\b/g, '0').replace(/\s+/g, ' ');
  for (const line of printed.split('\n')) expect(blur(stderr + stdout)).toContain(blur(line).trim());
}

test('the tutorial works as it is written, and prints what it shows', async () => {
  const { root: cwd, env, model, begin } = await newUser(script, { embedded: true });
  // package.test.ts covers the install itself.
  const [_install, makeFiles, first, second, list, resume, survey, third, runTest] = blocks('sh');
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules/dogged'));
  symlinkSync(resolve('node_modules/zod'), join(cwd, 'node_modules/zod'));
  const shell = (line) => launch('sh', ['-ec', line], { cwd, env: { ...env, TEMPORAL_ADDRESS: '' } }).ended;
  const type = (line) =>
    begin(
      line
        .match(/"[^"]*"|\S+/g)
        .slice(2)
        .map((word) => word.replaceAll('"', '')),
    );
  const printed = blocks('text');

  await shell(makeFiles);
  expectShown(printed[0], await type(first).ended);

  const doomed = type(second);
  await until(() => model.requests.length === 4);
  await doomed.stop('SIGKILL');
  expectShown(printed[1], await type(list).ended);
  expectShown(printed[2], await type(resume).ended);
  expect(model.requests).toHaveLength(5);

  expectShown(printed[3], await type(survey).ended);
  expect(existsSync(join(cwd, 'grid.xlsx'))).toBe(true);

  const [tools, toolTest] = blocks('js');
  writeFileSync(join(cwd, 'tools.mjs'), tools);
  writeFileSync(join(cwd, 'tools.test.mjs'), toolTest);
  expectShown(printed[4], await type(third).ended);
  expect((await shell(runTest)).stdout).toMatch(/pass 1\b/);
}, 240_000);
