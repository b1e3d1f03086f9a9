import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { sendNoticesTo } from '../../../src/platform/monitoring/notices.js';
import { termsOf } from '../../../src/runs/queue-claims.js';
import { Root } from '../../../src/tools/files/root.js';
import { vectorsFolder } from '../../../src/tools/search/folders.js';
import { readEmbeddings } from '../../../src/tools/search/meaning/settings.js';
import { SearchIndex } from '../../../src/tools/search/search-index.js';
import { searchFilesTool } from '../../../src/tools/search/tool.js';
import { startProxy } from '../../platform/network/support.js';
import { makePdf } from '../../support/pdf.js';
import { gate, until } from '../../support/waiting.js';
import { contextWith, folderWith, stretchesOf } from '../support.js';
import { modelsFolder, startEmbeddings, startHub } from './support.js';

// Before each test the proxy variables go, which npm may need.
const DOGGED_MODELS = modelsFolder();
const LOCAL = { source: 'local' };
const usualEnv = { ...process.env };
const indexes = [];
const notices = [];
sendNoticesTo((message) => notices.push(message));
afterEach(async () => {
  await Promise.all(indexes.splice(0).map((index) => index.close()));
  process.env = { ...usualEnv };
  notices.length = 0;
});

const pathsOf = ({ text }) => (text ? text.split('\n\n').map((passage) => passage.split(':')[0]) : []);
const filler = (lines) => 'Nothing of interest stands here.\n'.repeat(lines);
const withEmptyCache = (env) =>
  Object.assign(process.env, { XDG_CACHE_HOME: folderWith({}), DOGGED_NO_DOWNLOAD: '0', ...env });

function open(root, { source, model }) {
  const index = new SearchIndex(root, { source, model });
  indexes.push(index);
  const tool = searchFilesTool(new Root(root, false), index);
  return {
    index,
    search: (args, context) => tool.call(args, contextWith(context)),
    build: async (onProgress = (_progress) => {}) =>
      (await index.build({ signal: new AbortController().signal, onProgress })).vectors,
  };
}

describe('the local model', () => {
  test('is fetched once, through the proxy, while searches go on by words, and then finds other words for a thing', async () => {
    const held = gate();
    const hub = await startHub((bytes) => held.opened.then(() => bytes));
    const proxy = await startProxy({ 'hub.test:80': hub.address });
    withEmptyCache({ HF_ENDPOINT: 'http://hub.test/', http_proxy: `http://${proxy.address}`, no_proxy: 'x' });
    const root = folderWith({
      'report.pdf': makePdf([['Contents'], ['The company laid off 300 workers and closed the plant.']]),
      'long.md': `${filler(60)}\n${'Our cat sleeps on the sofa, and purrs when she is fed.\n'.repeat(12)}`,
      'recipe.md': 'Whisk the eggs with the sugar, and bake for an hour.',
    });
    const { search, build, index } = open(root, LOCAL);
    expect(await search({ query: 'eggs' })).toMatchObject({
      text: expect.stringMatching(/^recipe/),
      note: expect.stringMatching(/being fetched/),
    });
    expect(notices).toEqual([expect.stringMatching(/^Fetching/)]);
    expect(await build(({ of }) => of === 'model' && held.open())).toEqual({ done: 5, total: 5 });
    await index.close();

    const later = open(root, LOCAL);
    const layoffs = await later.search({ query: 'redundancies job cuts dismissals' });
    expect(pathsOf(layoffs)).toEqual(['report.pdf']);
    expect(stretchesOf(layoffs).at(-1).regions.at(-1)).toMatchObject({ page: 2 });
    expect((await later.search({ query: 'kitten', limit: 1 })).text).toMatch(/^long\.md:\d+:Our cat/m);
    expect(await later.search({ query: 'quantum chromodynamics' })).toMatchObject({ empty: true });
    expect(hub.fetched).toEqual(['tokenizer.json', 'onnx/model_quantized.onnx']);
  });

  test('is taken from DOGGED_MODELS, and leaves other languages to their words', async () => {
    withEmptyCache({ DOGGED_MODELS });
    const de = 'Der Vorstand hat beschlossen, das Werk in Bremen zum Jahresende zu schließen.';
    const { search, build } = open(folderWith({ de, en: 'The board decided to shut the factory.' }), LOCAL);
    expect(await build()).toEqual({ done: 1, total: 1 });
    const query = 'Which plant will close?';
    expect((await search({ query })).note).toMatch(/German \(1 file\), English \(1 file\).*translations in `also`/);
    expect(pathsOf(await search({ query, also: ['Welches Werk schließt?'] })).sort()).toEqual(['de', 'en']);
  });

  test.each([
    ['no way to the hub', async () => ({}), /127\.0\.0\.1:1.*DOGGED_MODELS/],
    [
      'other bytes',
      async () => ({ HF_ENDPOINT: `http://${(await startHub(() => '{}')).address}` }),
      /not the expected/,
    ],
    ['downloads turned off', async () => ({ DOGGED_NO_DOWNLOAD: '1' }), /DOGGED_NO_DOWNLOAD is set/],
    ['an empty DOGGED_MODELS', async () => ({ DOGGED_MODELS: folderWith({}) }), /tokenizer\.json is missing/],
  ])('with %s, search goes on by words and says so once', async (_kind, env, cause) => {
    withEmptyCache(await env());
    const { search, build } = open(folderWith({ a: 'apple' }), LOCAL);
    expect(await build()).toEqual({ done: 0, total: 1, problem: expect.stringMatching(cause) });
    const noteFor = async (runId) => (await search({ query: 'apple' }, { runId })).note;
    const wordsOnly = expect.stringMatching(/^Searched by words only/);
    expect([await noteFor('a'), await noteFor('a'), await noteFor('b')]).toEqual([wordsOnly, undefined, wordsOnly]);
    expect(notices).toEqual([expect.stringMatching(cause)]);
    expect(readdirSync(join(process.env.XDG_CACHE_HOME, 'dogged'))).not.toContain('models');
  });
});

describe('an embeddings server', () => {
  test('gets masked text and its own key, and nothing of a file that may hold secrets', async () => {
    const server = await startEmbeddings();
    const token = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;
    Object.assign(process.env, { OPENAI_API_KEY: 'for-the-model', DOGGED_EMBEDDINGS_API_KEY: 'its-own' });
    const { search, build } = open(folderWith({ a: `A boat ${token}`, '.env': 'boat=hidden' }), server);
    await build();
    expect(pathsOf(await search({ query: `ship ${token}` }))).toEqual(['a']);
    expect(server.texts).toEqual(['A boat [secret masked]', 'ship [secret masked]']);
    expect(new Set(server.headers.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer its-own']));
  });

  test('no search waits for the vectors, which survive a kill, follow the files, and are never made twice', async () => {
    const held = gate();
    const server = await startEmbeddings((input) => (input.length > 2 && server.texts.length > 0 ? held.opened : 0));
    const notes = Array.from({ length: 63 }, (_, index) => [`n/${index}`, `An apple, number ${index}`]);
    const root = folderWith({ ...Object.fromEntries(notes), a: 'A boat' });
    const killed = open(root, server);
    await until(async () => /covers 50% of the text/.test((await killed.search({ query: 'apple' })).note));
    await killed.index.close();

    const made = server.texts.filter((text) => text !== 'apple');
    held.open();
    const { search, build } = open(root, server);
    expect(await build()).toEqual({ done: 64, total: 64 });
    expect(server.texts.filter((text) => made.includes(text))).toHaveLength(32);

    server.texts.length = 0;
    renameSync(join(root, 'a'), join(root, 'b'));
    writeFileSync(join(root, 'n/0'), 'Ein Schiff');
    await build();
    expect(server.texts).toEqual(['Ein Schiff']);
    expect(pathsOf(await search({ query: 'ship' })).sort()).toEqual(['b', 'n/0']);
    expect(pathsOf(await search({ query: 'ship', path: 'n' }))).toEqual(['n/0']);
    rmSync(join(root, 'b'));
    expect(await search({ query: 'ship' })).toMatchObject({ text: 'n/0:1:Ein Schiff', note: 'No passage has: ship.' });
  });

  test('an identifier or an exact phrase comes before what is only near in meaning', async () => {
    const near = Array.from({ length: 12 }, (_, index) => [
      `near${index}`,
      'The bill, an invoice, is a total: paid late.',
    ]);
    const far = 'Apple fruit apple fruit apple fruit.';
    const files = { id: `INV-0042 ${far}`, phrase: `The invoice is late. ${far}`, code: `bill_total = 3 # ${far}` };
    const { search, build } = open(folderWith({ ...Object.fromEntries(near), ...files }), await startEmbeddings());
    await build();
    for (const [query, path] of [
      ['invoice INV-0042', 'id'],
      ['bill_total', 'code'],
      ['the invoice is late', 'phrase'],
    ]) {
      expect([query, pathsOf(await search({ query }))[0]]).toEqual([query, path]);
    }
  });

  test('vectors are made again when the model changes under its name, or their file is damaged', async () => {
    const server = await startEmbeddings();
    const root = folderWith({ a: 'A boat', b: 'An apple' });
    const first = open(root, server);
    await first.build();
    server.topics = server.topics.toReversed();
    expect(pathsOf(await first.search({ query: 'ship' }))).not.toContain('b');
    await first.build();
    expect(pathsOf(await first.search({ query: 'ship' }))).toEqual(['a']);
    await first.index.close();

    const folder = vectorsFolder(root, server);
    for (const name of readdirSync(folder)) writeFileSync(join(folder, name), 'junk'.repeat(999));
    expect(await open(root, server).build()).toEqual({ done: 2, total: 2 });
  });

  test('a busy moment or a text that it refuses holds up no other, and a refused key is named', async () => {
    const statuses = [429];
    const server = await startEmbeddings((input) => statuses.pop() ?? (input.includes('poison') && 500));
    const { search, build } = open(folderWith({ a: 'A boat', b: 'poison', c: 'An apple' }), server);
    expect(await build()).toEqual({ done: 2, total: 3, problem: expect.stringMatching(/500.*will not do/) });
    expect((await search({ query: 'ship' })).note).toMatch(/covers 66%/);
    statuses.push(401);
    expect(await search({ query: 'boat' })).toMatchObject({
      text: 'a:1:A boat',
      note: expect.stringMatching(/words only/),
    });
    expect(notices.at(-1)).toMatch(/401.*DOGGED_EMBEDDINGS_API_KEY/);
  });

  test('is named as users paste it, and is a term of the private queue', () => {
    for (const embeddings of ['http://h:1', 'http://h:1/v1/ ', 'http://h:1/v1/embeddings']) {
      expect(readEmbeddings({ embeddings }).source).toBe('http://h:1/v1/embeddings');
    }
    for (const embeddings of ['', 'localhost:11434', 'http://me:secret@h']) {
      expect(() => readEmbeddings({ embeddings })).toThrow(/local, off, or a URL/);
    }
    expect(() => readEmbeddings({ embeddings: 'local', embeddingsModel: 'm' })).toThrow(/server's URL/);
    process.env.DOGGED_EMBEDDINGS = '';
    expect(readEmbeddings({})).toEqual(LOCAL);
    const terms = (value) => Object.keys(termsOf({ embeddings: value }, { DOGGED_EMBEDDINGS: value }));
    expect(['off', 'local', 'http://h'].map(terms)).toEqual([[], [], ['embeddings', 'DOGGED_EMBEDDINGS']]);
  });
});
