import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { folderWith, toolError, toolsAt } from '../support.js';

async function expectRefusedByAll(tools, path, reason) {
  for (const name of ['read_file', 'grep', 'list_dir', 'hash']) {
    await expect(tools[name]({ path, pattern: '.' })).rejects.toMatchObject(toolError(reason));
  }
}

describe('the root', () => {
  const outer = folderWith({ 'root/a': 'inside', 'root/..b': 'inside', 'root-2/a': 'outside', a: 'outside' });
  const root = join(outer, 'root');
  symlinkSync(join(outer, 'a'), join(root, 'file-link'));
  symlinkSync('..', join(root, 'folder-link'));
  symlinkSync('a', join(root, 'alias'));
  symlinkSync('loop', join(root, 'loop'));
  symlinkSync('root', join(outer, 'shortcut'));
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const tools = toolsAt(root);

  test('must be a folder', () => {
    expect(() => toolsAt(join(outer, 'a'))).toThrow(/is not a folder/);
    expect(() => toolsAt(join(outer, 'missing'))).toThrow(/does not exist/);
  });

  test.each(['..', '../a', '../missing', '../root-2/a', 'x/../../a', 'file-link', 'folder-link/a'])(
    'cannot be left by %s',
    (path) => expectRefusedByAll(tools, path, /outside the root/),
  );

  test('an absolute path works only inside it, and no error repeats one', async () => {
    await expectRefusedByAll(tools, join(outer, 'a'), /^That path is outside the root[^/]*$/);
    await expectRefusedByAll(tools, join(root, 'missing'), /^"missing" does not exist[^/]*$/);
    const throughLink = toolsAt(join(outer, 'shortcut'));
    for (const path of [join(root, 'a'), join(outer, 'shortcut/a'), 'alias']) {
      expect((await throughLink.read_file({ path })).origin.files[0][0]).toBe('a');
    }
  });

  test.each([
    ['pipe', /pipe, socket or device/],
    ['loop', /leads back to itself/],
    ['a/b', /does not exist/],
    ['a\0', /not a valid path/],
  ])('%j is refused with its cause', (path, reason) => expectRefusedByAll(tools, path, reason));

  test('a search or a listing follows no link out and opens no pipe', async () => {
    expect((await tools.grep({ pattern: 'side' })).text).toBe('..b:1:inside\na:1:inside');
    expect((await tools.list_dir({})).text.split('\n')).toEqual([
      '..b (6 bytes)',
      'a (6 bytes)',
      'alias -> a (6 bytes)',
      ...['file-link', 'folder-link', 'loop', 'pipe'].map((name) => `${name} (not readable)`),
    ]);
  });

  test('every tool stops on an aborted signal', async () => {
    const reason = new Error('stop');
    for (const call of Object.values(tools)) {
      const args = { path: 'a', pattern: 'a', query: 'a', expression: '1 + 1' };
      await expect(call(args, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    }
  });
});

test('a name is found however its accents and separators are spelled', async () => {
  const onDisk = 'docs/résumé.txt'.normalize('NFD');
  const { read_file } = toolsAt(folderWith({ [onDisk]: 'found', é: 'found' }));
  for (const path of ['docs/résumé.txt', 'docs\\résumé.txt', 'é'.normalize('NFD')]) {
    expect((await read_file({ path })).text).toBe('1\tfound');
  }
});

test('a name typed in plain ASCII finds the one file that it can mean', async () => {
  const onDisk = 'Q1\u00a0– drafts/Ann’s shot at 9.41\u202fAM.txt';
  const { read_file } = toolsAt(folderWith({ [onDisk]: 'found', 'a\u00a0b': '', 'a\u202fb': '' }));
  expect((await read_file({ path: "Q1 - drafts/Ann's shot at 9.41 AM.txt" })).origin.files[0][0]).toBe(onDisk);
  await expect(read_file({ path: 'a b' })).rejects.toMatchObject(toolError(/can mean "a\u00a0b" or "a\u202fb"/));
});

describe('secrets', () => {
  const secrets =
    `.env a/.ENV .env.local .env.production.local b/.env~ prod.env .envrc id_rsa c/ID_ED25519 tls/server.key
    cert.PEM .npmrc .netrc .git/config .git/modules/lib/config .aws/credentials .ssh/work terraform.tfstate id_rsa.gz`.split(
      /\s+/,
    );
  const lookAlikes = `.env.example .env.local.sample example.env id_rsa.pub .ssh/work.pub src/env.ts src/key.ts config
    .envoy/a environment.md d/.env/lib.py .gitignore src/id_rsa_parser.py`.split(/\s+/);
  const root = folderWith({
    ...Object.fromEntries([...secrets, ...lookAlikes].map((path) => [path, 'VALUE'])),
    deploy: '-----BEGIN OPENSSH PRIVATE KEY-----\nVALUE',
    'deploy.gz': gzipSync('-----BEGIN OPENSSH PRIVATE KEY-----\nVALUE'),
    'parse.py': 'VALUE = "-----BEGIN RSA PRIVATE KEY-----"',
  });
  symlinkSync('.env', join(root, 'harmless.txt'));
  symlinkSync('.git', join(root, 'meta'));
  const tools = toolsAt(root);

  test.each([...secrets, 'deploy', 'deploy.gz', 'harmless.txt', 'meta/config', 'src/../.env'])(
    '%s is refused',
    (path) => expectRefusedByAll(tools, path, /may hold secrets/),
  );

  test('a search finds the look-alikes and nothing else', async () => {
    const { text } = await tools.grep({ pattern: 'VALUE' });
    expect(text.match(/^[^:]+/gm).sort()).toEqual([...lookAlikes, 'parse.py'].sort());
    for (const path of ['.git', '.aws', 'meta']) expect((await tools.grep({ pattern: '.', path })).empty).toBe(true);
  });

  test('they stay secret when their folder is the root', () =>
    expectRefusedByAll(toolsAt(join(root, '.aws')), 'credentials', /may hold secrets/));

  test('a worker can allow them', async () => {
    const allowed = toolsAt(root, { allowSecrets: true });
    expect((await allowed.read_file({ path: '.env' })).text).toBe('1\tVALUE');
    expect((await allowed.grep({ pattern: 'VALUE' })).text).toContain('.npmrc:1:VALUE');
  });
});
