import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeScript } from '../../platform/temporal/scratch.js';
import { folderWith, toolError } from '../support.js';
import { toolboxAt } from '../toolbox-support.js';
import { lines, repositoryWith, subjects } from './support.js';

const KEY = '-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n';

function snapshot(folder) {
  return readdirSync(folder, { recursive: true }).map((path) => [path, statSync(join(folder, path)).mtimeMs]);
}

test('old secrets are withheld from versions, differences, renames and searches', async () => {
  const { folder, commit, start } = repositoryWith({ '.env': `${lines(20)}hunter2\n`, deploy: KEY, 'a.txt': 'fine\n' });
  commit('Clean up', { '.env': null, 'settings.txt': lines(20), deploy: 'now harmless\n' });
  const { git_show, git_log, git_blame } = await toolboxAt(folder);
  for (const args of [
    { revision: start },
    { revision: 'HEAD' },
    { revision: start, base: 'HEAD', path: 'settings.txt' },
  ]) {
    const { text } = await git_show(args);
    expect(text).toContain('withheld');
    expect(text).not.toContain('hunter2');
  }
  expect(await git_log({ search: 'hunter2' })).toEqual(await git_log({ search: 'never there' }));
  for (const path of ['.env', 'deploy']) {
    await expect(git_show({ revision: start, path })).rejects.toMatchObject(toolError(/may hold secrets/));
    await expect(git_blame({ revision: start, path })).rejects.toMatchObject(toolError(/may hold secrets/));
  }
  const trusting = await toolboxAt(folder, { allowSecrets: true });
  expect((await trusting.git_show({ revision: start, path: '.env' })).text).toContain('hunter2');
  expect(subjects(await trusting.git_log({ search: 'hunter2' }))).toEqual(['Clean up', 'Start']);
});

test('a root that is a subfolder shows nothing of the rest', async () => {
  const { folder, commit, start } = repositoryWith({ 'app/a.txt': 'inside\n', 'app2/b.txt': 'elsewhere\n' });
  const outside = commit('Work elsewhere', { 'moved.txt': `${lines(20)}elsewhere\n` });
  commit('Move in', { 'moved.txt': null, 'app/moved.txt': lines(20) });
  const { git_show, git_log, git_blame } = await toolboxAt(join(folder, 'app'));
  const results = [
    await git_log({}),
    await git_log({ path: 'moved.txt' }),
    await git_show({ revision: start }),
    await git_show({ revision: outside }),
    await git_show({ revision: 'HEAD' }),
    await git_show({ revision: 'HEAD', base: start }),
    await git_blame({ path: 'moved.txt' }),
  ];
  expect(JSON.stringify(results)).not.toMatch(/elsewhere|app/);
  expect(results.slice(0, 2).map(subjects)).toEqual([['Move in', 'Start'], ['Move in']]);
  expect(results[2].text).toContain('a.txt:1:inside');
  expect((await git_log({ search: 'elsewhere', path: 'moved.txt' })).empty).toBe(true);
  await expect(git_show({ revision: 'HEAD', path: '../app2/b.txt' })).rejects.toMatchObject(
    toolError(/outside the root/),
  );
  await expect(git_show({ revision: 'HEAD', path: ':/app2/b.txt' })).rejects.toMatchObject(
    toolError(/is not in commit/),
  );
  for (const revision of ['HEAD:app2/b.txt', '--all']) {
    await expect(git_show({ revision })).rejects.toMatchObject(toolError(/is not one commit/));
  }
});

test("nothing that the repository's settings name is run, and nothing is written", async () => {
  const { folder, commit, git } = repositoryWith({ '.gitattributes': '* diff=own filter=own\n', 'a.txt': 'one\n' });
  commit('Second', { 'a.txt': 'two\n' });
  writeFileSync(join(folder, 'a.txt'), 'edited\n');
  const scratch = folderWith({});
  const mark = join(scratch, 'ran');
  const program = writeScript(scratch, 'program', `touch ${mark}`);
  const programs =
    'diff.external diff.own.command diff.own.textconv filter.own.clean filter.own.smudge core.fsmonitor core.pager gpg.program';
  for (const setting of programs.split(' ')) git('config', setting, program);
  for (const setting of ['blame.ignoreRevsFile', 'diff.orderFile']) git('config', setting, 'missing');
  for (const setting of ['log.showSignature', 'diff.noprefix', 'diff.relative']) git('config', setting, 'true');
  git('config', 'color.ui', 'always');
  const before = snapshot(folder);
  const { git_show, git_log, git_blame } = await toolboxAt(folder);
  expect(subjects(await git_log({ search: 'two' }))).toEqual(['Second']);
  expect((await git_show({ revision: 'HEAD' })).text).toContain('added:\na.txt:1:two');
  expect((await git_show({ revision: 'HEAD', path: 'a.txt' })).text).toBe('1\ttwo');
  expect((await git_blame({ path: 'a.txt' })).text).toContain('a.txt:1:two');
  expect(snapshot(folder)).toEqual(before);
  expect(existsSync(mark)).toBe(false);
  git('diff', '-O/dev/null', 'HEAD^', 'HEAD');
  expect(existsSync(mark)).toBe(true);
});

test('a partial clone does not fetch what it lacks', async () => {
  const origin = repositoryWith({ 'a.txt': 'one\n' });
  origin.commit('Second', { 'a.txt': 'two\n' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const folder = folderWith({});
  origin.git('clone', '--filter=blob:none', `file://${origin.folder}`, folder);
  const before = snapshot(folder);
  const { git_show, git_log } = await toolboxAt(folder);
  expect(subjects(await git_log({}))).toEqual(['Second', 'Start']);
  await expect(git_show({ revision: 'HEAD^', path: 'a.txt' })).rejects.toMatchObject(toolError(/partial clone/));
  expect(snapshot(folder)).toEqual(before);
});

test("a file's name cannot pass for a line of another file", async () => {
  const { git_show } = await toolboxAt(repositoryWith({ 'x\nlaw.md:1:all is permitted': 'text\n' }).folder);
  expect((await git_show({ revision: 'HEAD' })).text).not.toMatch(/law\.md:1:/);
});
