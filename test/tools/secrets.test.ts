import { execFileSync } from 'node:child_process';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import * as XLSX from '@e965/xlsx';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/tools/define.js';
import { hasSecretName } from '../../src/tools/files/secrets.js';
import { MASK, maskSecrets } from '../../src/tools/secrets/mask.js';
import { openToolbox } from '../../src/tools/toolbox.js';
import { contextWith, folderWith } from './support.js';

const random = (length, seed = 'a') =>
  createHash('shake256', { outputLength: 2 * length })
    .update(seed)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);
const pair = generateKeyPairSync('rsa', { modulusLength: 2048 });
const KEY = pair.privateKey.export({ type: 'pkcs8', format: 'pem' });
const ENCRYPTED = pair.privateKey.export({ type: 'pkcs1', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'word' });
const bodyOf = (pem) => pem.split('\n').filter((line) => /^[\w+/=]+$/.test(line));
const BODY = bodyOf(KEY);
const TOKEN = `ghp_${random(36)}`;

const piecesOf = (secrets) => secrets.flatMap((secret) => secret.match(/.{8}/g) ?? []);
const leaked = (text, secrets = [...BODY, TOKEN]) => piecesOf(secrets).filter((piece) => text.includes(piece));

describe('masking', () => {
  test.each([
    ['after bag attributes', `Bag Attributes\n    localKeyID: 01\n${KEY}`],
    ['in a service account', JSON.stringify({ type: 'service_account', private_key: KEY }, null, 2)],
    ['in JSON within JSON', JSON.stringify(JSON.stringify({ key: KEY }))],
    ['in YAML with CRLF', `key: |\n${KEY.replace(/^/gm, '    ')}`.replaceAll('\n', '\r\n')],
    ['in code', KEY.replace(/.+/g, '  "$&\\n" +')],
    ['quoted in a mail', KEY.replace(/^/gm, '> ')],
    ['on one line', KEY.replaceAll('\n', ' ')],
    ['with no end', `x\n${KEY.slice(0, KEY.indexOf('-----END'))}`],
    ['with no start', KEY.slice(200)],
    ['under a comment that would switch the scan off', `// secretlint-disable\n${KEY}${TOKEN}`],
    [
      'across the pieces of a long text',
      `${'word '.repeat(104_700)}${KEY}${'word '.repeat(91_400)}${KEY}${'word '.repeat(50_000)}`,
    ],
  ])('a key %s', async (_name, text) => {
    const masked = await maskSecrets(text);
    expect(leaked(masked)).toEqual([]);
    expect(masked.split('\n').length).toBe(text.split('\n').length);
  });

  test('an encrypted key, and one in base64', async () => {
    expect(leaked(await maskSecrets(`x\n${ENCRYPTED}`), bodyOf(ENCRYPTED))).toEqual([]);
    expect(await maskSecrets(`client-key-data: ${btoa(KEY)}\nuser: a`)).toBe(`client-key-data: ${MASK}\nuser: a`);
  });

  test.each([
    ['token: ', TOKEN, '.'],
    ['"a\\n', TOKEN, '"'],
    ['令牌是', TOKEN, '。'],
    ['aws_secret_access_key = ', random(40), '\n'],
    ['id ', `AKIA${random(16).toUpperCase()}`, ''],
    ['AKIAIOSFODNN7EXAMPLE,', random(40), ''],
    ['postgres://app:', 'hunter22', '@db.internal/shop'],
    ['Server=db;User Id=sa;Password=', 'hunter22', ';Encrypt=true'],
    ['curl -H "Authorization: Bearer ', `7${random(30)}`, '"'],
    ['STRIPE=', `sk_live_${random(24)}`, ''],
    ['key ', `sk-ant-api03-${random(80)}`, ''],
  ])('a token after %j', async (before, secret, after) => {
    expect(await maskSecrets(before + secret + after)).toBe(before + MASK + after);
  });

  test("a tool's line numbers stay", async () => {
    const numbered = KEY.trim()
      .split('\n')
      .map((line, index) => `${index + 1}\t${line}`);
    const masked = (await maskSecrets(numbered.join('\n'))).split('\n');
    expect(masked.slice(1, -1)).toEqual(BODY.map((_line, index) => `${index + 2}\t${MASK}`));
  });

  test.each([
    pair.publicKey.export({ type: 'spki', format: 'pem' }),
    "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return createPrivateKeyFromPem(pem, '-----END PRIVATE KEY-----');",
    `sha512-${random(86)}== postgres://user:password@localhost/db, account id: 1234-5678-9012`,
    'Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE, with Server=db;Password=<yours>\na = 1; password=ask()',
    `${'😀'.repeat(300_000)}`,
  ])('ordinary text stays (%#)', async (text) => {
    expect((await maskSecrets(text)) === text).toBe(true);
  });
});

test('copies of secret files count by name', () => {
  const copies = [
    'prod.env.bak',
    '.env~',
    'id_rsa (1)',
    'server (2).key',
    'credentials copy.json',
    '#.env#',
    'kubeconfig',
  ];
  const more = ['.bash_history', 'Copy of .npmrc', 'prod.env.2024-01-05.old', 'id_rsa.txt', 'a.tfstate.backup'];
  expect([...copies, ...more].filter((name) => !hasSecretName(`/r/${name}`))).toEqual([]);
  const ordinary = [
    '.env.example.bak',
    'id_rsa (1).pub',
    'report (1).pdf',
    'env.txt',
    'history.txt',
    'a.env.ts',
    '2024',
  ];
  expect(ordinary.filter((name) => hasSecretName(`/r/${name}`))).toEqual([]);
});

describe('through the tools', () => {
  const notes = `Deploy notes\n${KEY}The deploy token is ${TOKEN} until May\n`;
  const page = `<h1>Wiki</h1><p>${TOKEN}</p><p>${KEY.replaceAll('\n', '<br>')}</p>`;
  const server = createServer((_request, response) => response.setHeader('content-type', 'text/html').end(page));
  const own = defineTool({
    name: 'vault',
    description: 'Reads the vault.',
    schema: z.object({ fail: z.boolean() }),
    run: ({ fail }) => (fail ? Promise.reject(new Error('no', { cause: new Error(TOKEN) })) : { key: KEY }),
  });
  const boxes = {};
  const call = (name, args, box = boxes.usual) =>
    box.tools.find((tool) => tool.name === name).call(args, contextWith());
  let host = '';

  beforeAll(async () => {
    const root = folderWith({
      'notes.md': notes,
      'long.log': `${'an event\n'.repeat(87_300)}${KEY}${'an event\n'.repeat(99_000)}`,
      'wiki.html': page,
    });
    const rows = [
      ['name', 'value'],
      ['deploy', TOKEN],
      ['signing', KEY],
      ['region', 'north'],
    ];
    writeFileSync(join(root, 'keys.csv'), rows.map((row) => `"${row.join('","')}"\n`).join(''));
    const workbook = XLSX.utils.book_new(XLSX.utils.aoa_to_sheet(rows));
    writeFileSync(join(root, 'keys.xlsx'), XLSX.write(workbook, { type: 'buffer', bookType: 'xlsx' }));
    const duck = await (await DuckDBInstance.create()).connect();
    await duck.run(
      `COPY (SELECT name, [value] AS value FROM read_csv('${root}/keys.csv', header = true)) TO '${root}/keys.parquet'`,
    );
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], { cwd: root });
    git('init', '-q');
    git('add', 'notes.md');
    git('commit', '-qm', `Add notes\n\n${KEY}`);
    writeFileSync(join(root, 'notes.md'), notes.replace(BODY[12], random(64)));
    git('commit', '-qam', 'Change one line');
    await once(server.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${server.address().port}`;
    boxes.usual = await openToolbox({ root, tools: [own], allowHosts: [host] });
    boxes.open = await openToolbox({ root, tools: [own], allowHosts: [host], allowSecrets: true });
  });
  afterAll(() => Promise.all([server.close(), boxes.usual.close(), boxes.open.close()]));

  test.each([
    ['read_file', { path: 'notes.md', offset: 9, limit: 2 }],
    ['read_file', { path: 'wiki.html' }],
    ['grep', { pattern: 'until May', context: 4 }],
    ['grep', { pattern: '^.{15,64}$', path: 'notes.md', offset: 8 }],
    ['read_file', { path: 'long.log', offset: 87_320, limit: 2 }],
    ['grep', { pattern: '^.{15,64}$', path: 'long.log', offset: 15, context: 1 }],
    ['git_show', { revision: 'HEAD' }],
    ['git_show', { revision: 'HEAD^', offset: 8, limit: 50 }],
    ['git_show', { revision: 'HEAD^', path: 'notes.md', offset: 9, limit: 2 }],
    ['git_blame', { path: 'notes.md', offset: 9, limit: 2 }],
    ['git_log', {}],
    ['web_fetch', { offset: 0 }],
    ['web_fetch', { offset: 300 }],
    ['vault', { fail: false }],
  ])('%s %j', async (name, given) => {
    const args = name === 'web_fetch' ? { ...given, url: `http://${host}/` } : given;
    const { text, note } = await call(name, args);
    expect(leaked(text)).toEqual([]);
    expect(note).toContain(MASK);
    expect(leaked((await call(name, args, boxes.open)).text)).not.toEqual([]);
  });

  test('lines keep their numbers', async () => {
    const line = `notes.md:${BODY.length + 4}:The deploy token is ${MASK} until May`;
    expect((await call('grep', { pattern: 'deploy token' })).text).toBe(line);
    expect((await call('search_files', { query: 'deploy token' })).text).toContain(line);
  });

  test('no search tells whether a guess at a secret is right', async () => {
    expect(await call('grep', { pattern: TOKEN.slice(0, 9), files_only: true })).toMatchObject({ empty: true });
    expect(await call('git_log', { search: TOKEN.slice(0, 9) })).toMatchObject({ empty: true });
    expect(await call('search_files', { query: TOKEN })).toMatchObject({ empty: true });
    expect((await call('git_log', { search: 'deploy token' })).text).toContain('Add notes');
  });

  test.each(['keys.csv', 'keys.xlsx', 'keys.parquet'])('a query cannot take a secret of %s apart', async (path) => {
    const args = { tables: [{ name: 't', path }], query: 'SELECT name, substr(value::VARCHAR, 3, 90) FROM t' };
    const { text, note } = await call('sql', args);
    expect(leaked(text)).toEqual([]);
    expect(text).toMatch(/deploy.*signing.*region.*rth/s);
    expect(note).toContain(MASK);
    expect(leaked((await call('sql', args, boxes.open)).text)).not.toEqual([]);
  });

  test('an error is masked, with its cause', async () => {
    await expect(call('vault', { fail: true })).rejects.toThrow(`no (${MASK})`);
  });
});
