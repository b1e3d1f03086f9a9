// The package as a new user gets it: packed, installed into an empty project, and used as docs/library.md says.
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startScriptedModel } from '../../src/testing/index.js';
import { call, makeFolder } from '../support/shop.js';
import { afterTest, fileAt, launch, node } from './support.js';

const checkout = fileAt('../..');
const folder = makeFolder({ 'project/package.json': '{ "type": "module" }' });
const cwd = join(folder, 'project');
const installed = join(cwd, 'node_modules/dogged');
const read = (...path) => readFileSync(join(...path), 'utf8');
const samples = (language) =>
  read(checkout, 'docs/library.md')
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((rest) => rest.split('```')[0]);
const sample = (language) => samples(language)[0];

beforeAll(async () => {
  // Packing the checkout itself would, with npm 10, rebuild dist under the other tests in spite of --ignore-scripts.
  const copy = join(folder, 'copy');
  cpSync(checkout, copy, {
    recursive: true,
    filter: (path) => !/^(node_modules|\.git)$/.test(relative(checkout, path)),
  });
  const { scripts: _scripts, ...manifest } = JSON.parse(read(copy, 'package.json'));
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const { stdout } = await launch('npm', ['pack', '--ignore-scripts', '--silent'], { cwd: copy }).ended;
  // With our lock file as a hint, npm installs the same versions from its cache, and only those that the package needs.
  cpSync(join(checkout, 'package-lock.json'), join(cwd, 'package-lock.json'));
  const flags = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];
  await launch('npm', ['install', ...flags, join(copy, stdout.trim()), 'zod@4', '@types/node@20'], { cwd }).ended;
}, 400_000);

afterAll(() => rmSync(folder, { recursive: true }));

async function modelCalling(tool, args, quote) {
  const model = await startScriptedModel([call(tool, args), `So: <cite src="S1">${quote}</cite>`]);
  afterTest(() => model.close());
  return model;
}

test('the command researches a folder with a tool from a config', async () => {
  const { env } = await modelCalling('grep', { pattern: 'kettles', path: 'notes.txt' }, 'We sell kettles and pans');
  writeFileSync(join(cwd, 'notes.txt'), 'We sell kettles and pans.\n');
  writeFileSync(join(cwd, 'tools.js'), `${sample('js').split('const worker')[0]} export default [stock];`);
  const args = ['run', 'What do we sell?', '--config', 'tools.js', '--tools', 'grep,stock', '--json'];
  const { stdout } = await launch(join(cwd, 'node_modules/.bin/dogged'), args, { cwd, env }).ended;
  expect(JSON.parse(stdout)).toMatchObject({
    status: 'done',
    citations: [{ location: 'notes.txt:1', verified: true }],
  });
});

test('the console serves its page and all that the page loads', async () => {
  const { env } = await modelCalling('list_dir', {}, '');
  const { child } = launch(join(cwd, 'node_modules/.bin/dogged'), ['serve', '--port', '0'], { cwd, env });
  const link = new URL(String(await once(child.stdout, 'data')).trim());
  const headers = { authorization: `Bearer ${link.searchParams.get('token')}` };
  const get = (path) => fetch(new URL(path, link), { headers });
  const assets = [...(await (await get('/')).text()).matchAll(/(?:src|href)="([^"]+\.(?:js|css|svg))"/g)];
  expect(await Promise.all(assets.map(async ([, path]) => (await get(path)).status))).toEqual([200, 200, 200]);
});

test("the manual's first program prints a report, even if another Temporal SDK built the bundle", async () => {
  const { env } = await modelCalling('stock', { product: 'kettles' }, '12 units of kettles in stock');
  const bundle = join(installed, 'dist/workflow-bundle.js');
  const shipped = read(bundle);
  writeFileSync(bundle, shipped.replace(/"sdkVersion":"[^"]+"/, '"sdkVersion":"1.0.0"'));
  afterTest(() => writeFileSync(bundle, shipped));
  writeFileSync(join(cwd, 'agent.mjs'), sample('js'));
  const { stdout } = await node(['agent.mjs'], { cwd, env }).ended;
  expect(stdout).toMatch(/Do we have any kettles\?.*12 units of kettles in stock.*\[1\]/s);
});

test('the types resolve, catch mistakes and hide the internals', async () => {
  const misuse = `
    import { startScriptedModel } from 'dogged/testing';
    (await startScriptedModel(['Done.'])).bill.usd satisfies number;
    // @ts-expect-error
    await dogged.start({ question: 'Why?', maxUsd: 'a lot' });
    // @ts-expect-error
    defineTool({ name: 'n', description: 'd', schema: z.object({ n: z.number() }), run: ({ n }) => n.trim() });
    // @ts-expect-error
    worker.offer;
    // @ts-expect-error
    stock.call;`;
  const typedOutput = `{ const question = 'Why?'; ${sample('ts')} }`;
  writeFileSync(join(cwd, 'agent.ts'), sample('js') + misuse + typedOutput);
  writeFileSync(join(cwd, 'brief.ts'), samples('ts').at(-1));
  const flags = '--noEmit --strict --module nodenext --target es2023 --types node'.split(' ');
  const tsc = node([join(checkout, 'node_modules/typescript/bin/tsc'), ...flags, 'agent.ts', 'brief.ts'], { cwd });
  // With no skipLibCheck, so that our declarations are checked. Other packages' errors are not ours.
  const output = await tsc.ended.then(({ stdout }) => stdout, String);
  expect(output.split('\n').filter((line) => /^(?!node_modules\/(?!dogged\/)).*error TS/.test(line))).toEqual([]);
  expect(output).toMatch(/^$|error TS/);
});

test('the package exports only its public names', async () => {
  const program = `for (const entry of ['client', 'worker', 'testing', 'workflows'])
    console.log(Object.keys(await import('dogged/' + entry)).join(' '))`;
  const { stdout } = await node(['--input-type=module', '-e', program], { cwd }).ended;
  expect(stdout.trim().split('\n')).toEqual([
    'DoggedError connect renderDocx renderReport renderXlsx',
    'RetryableToolError ToolError createWorker defineTool proxyFetch toolOutput',
    'startScriptedModel',
    'approveSignal cancelSignal conversationQuery denySignal doggedMemory doggedNotify doggedSurveyPage doggedSurveyShard pauseSignal research resumeSignal steerSignal survey wrapUpSignal',
  ]);
});

test('no shipped file holds a path of the machine that built it', () => {
  const files = readdirSync(installed, { recursive: true }).filter((name) => /^(dist|docs)\/.*\.\w+$/.test(name));
  const map = Buffer.from(read(installed, 'dist/workflow-bundle.js').split('base64,').at(-1), 'base64').toString();
  expect(JSON.parse(map).sources).toContain('dist/workflows/research.js');
  expect(JSON.parse(map).sources.filter((source) => /^(\/|\.\.)/.test(source))).toEqual([]);
  const paths = ['dist', 'node_modules'].map((name) => realpathSync(join(checkout, name)));
  expect(files.filter((name) => paths.some((path) => read(installed, name).includes(path)))).toEqual([]);
});
