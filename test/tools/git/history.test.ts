import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { check, ref } from '../../evidence/support.js';
import { makePdf } from '../../support/pdf.js';
import { folderWith, toolError } from '../support.js';
import { cite, toolboxAt } from '../toolbox-support.js';
import { lines, repositoryWith, subjects } from './support.js';

const repository = repositoryWith({ 'policy.md': `${lines(9)}The board approved\nthe merger with Acme\n` });
const reversed = repository.commit('Reverse the decision\n\nThe auditors found\nan error in the books.', {
  'policy.md': `${lines(9)}The board rejected\nthe merger with Acme\n`,
});
repository.git('tag', 'v1');
repository.git('mv', 'policy.md', 'régles [1].md');
repository.commit('Rename the policy', {});
repository.commit('Add notes', { 'notes.txt': 'no final line break' });

test.each([
  [{}, ['Add notes', 'Rename the policy', 'Reverse the decision', 'Start']],
  [{ path: 'régles [1].md' }, ['Rename the policy', 'Reverse the decision', 'Start']],
  [{ path: 'policy.md' }, ['Rename the policy', 'Reverse the decision', 'Start']],
  [{ search: 'board approved' }, ['Reverse the decision', 'Start']],
  [{ search: 'rejected', path: 'régles [1].md' }, ['Reverse the decision']],
  [{ revision: 'v1..' }, ['Add notes', 'Rename the policy']],
  [{ message: 'AUDITORS' }, ['Reverse the decision']],
  [{ since: '2024-03-02', until: '2024-03-03' }, ['Rename the policy', 'Reverse the decision']],
  [{ author: 'somebody else' }, []],
  [{ offset: 2, limit: 1 }, ['Rename the policy']],
  [{ path: 'régles [1].md', offset: 3 }, ['Start']],
])('git_log %j', async (args, expected) => {
  const { git_log } = await toolboxAt(repository.folder);
  expect(subjects(await git_log(args))).toEqual(expected);
});

test('a message is quoted with its commit, and never across two', async () => {
  const log = await (await toolboxAt(repository.folder)).git_log({ limit: 3 });
  expect(log.note).toBe('Commits 1-3 of 4. Continue with offset=4.');
  expect(log.text).toContain('2024-03-02 12:00 +01:00, Tester: Reverse the decision');
  expect(cite(log, 'The auditors found an error in the books.')).toMatchObject({ verified: true, commit: reversed });
  expect(cite(log, 'Add notes 2024-03-03 12:00').verified).toBe(false);
});

test('each side of a difference is quoted with its own commit, and no quote joins them', async () => {
  const shown = await (await toolboxAt(repository.folder)).git_show({ revision: 'v1' });
  expect(cite(shown, 'The board rejected the merger with Acme')).toMatchObject({
    location: 'policy.md:10',
    commit: reversed,
  });
  expect(cite(shown, 'The board approved')).toMatchObject({ verified: true, commit: repository.start });
  expect(cite(shown, 'The board approved The board rejected').verified).toBe(false);
  expect(cite(shown, 'The board approved line 8').verified).toBe(false);
});

test('base compares two commits, through a rename', async () => {
  const { git_show } = await toolboxAt(repository.folder);
  const { text } = await git_show({ base: repository.start, revision: 'HEAD', path: 'régles [1].md' });
  expect(text).toMatch(/^--- renamed policy.md to régles \[1\].md\n/);
  expect(text).toContain('added:\nrégles [1].md:10:The board rejected');
  expect((await git_show({ revision: 'HEAD' })).text).toContain('notes.txt:1:no final line break');
});

test('blame puts each line under its commit, and says when the file has changed since', async () => {
  const { folder, commit } = repositoryWith({ 'a.txt': 'one\r\ntwo\r\nthree\r\n' });
  const second = commit('Say it louder', { 'a.txt': 'one\r\nTWO it is\r\nthree\r\n' });
  const { git_blame } = await toolboxAt(folder);
  const blamed = await git_blame({ path: 'a.txt', offset: 2, limit: 50 });
  expect(blamed.text.split('\n').slice(0, 2)).toEqual([
    `commit ${second.slice(0, 10)}:1:2024-03-02 12:00 +01:00, Tester: Say it louder`,
    'a.txt:2:TWO it is',
  ]);
  expect(cite(blamed, 'TWO it is')).toMatchObject({ location: 'a.txt:2', commit: second });
  expect(cite(blamed, 'TWO it is three').verified).toBe(false);
  expect(blamed.note).not.toContain('differs');
  writeFileSync(join(folder, 'a.txt'), 'zero\none\n');
  expect((await git_blame({ path: 'a.txt' })).note).toContain('The file on disk differs');
});

test('an old document is converted, and quoted with its page and commit', async () => {
  const { folder, commit, start } = repositoryWith({ 'a.pdf': makePdf([['Cover'], ['The old price was 40 euros.']]) });
  commit('Delete it', { 'a.pdf': null });
  const { git_show } = await toolboxAt(folder);
  const shown = await git_show({ revision: 'HEAD^', path: 'a.pdf' });
  expect(cite(shown, 'The old price was 40 euros.')).toMatchObject({ verified: true, page: 2, commit: start });
  expect((await git_show({ revision: 'HEAD' })).text).toContain('--- deleted a.pdf: not plain text');
});

test.each([200, 900])('pages of %i characters give every line once', async (maxChars) => {
  const { folder, commit } = repositoryWith({ a: 'old\n' });
  commit('Fill', { a: lines(30, 'word') });
  const tools = await toolboxAt(folder);
  const calls = [
    ['git_show', { revision: 'HEAD' }],
    ['git_show', { revision: 'HEAD', path: 'a' }],
    ['git_blame', { path: 'a' }],
  ];
  for (const [name, args] of calls) {
    const seen = [];
    for (let offset = 1; offset; ) {
      const { text, note } = await tools[name]({ ...args, offset }, { maxChars });
      seen.push(...(text.match(/word \d+$/gm) ?? []));
      offset = Number(/offset=(\d+)/.exec(note ?? '')?.[1]);
    }
    expect(`${seen.join('\n')}\n`).toBe(lines(30, 'word'));
  }
});

test('a long line is cut with a mark, and read on by column', async () => {
  const line = `${'x '.repeat(1000)}the end`;
  const { git_show, git_blame } = await toolboxAt(repositoryWith({ a: line }).folder);
  expect((await git_blame({ path: 'a' })).text).toMatch(/x\[…\]$/);
  const first = await git_show({ revision: 'HEAD', path: 'a' }, { maxChars: 1500 });
  const rest = await git_show({ revision: 'HEAD', path: 'a', column: Number(/column=(\d+)/.exec(first.note)[1]) });
  expect(first.text + rest.text).toMatch(/^1\t[x ]+\[…\]1\t\[…\]/);
  expect((first.text + rest.text).replace(/1\t|\[…\]/g, '')).toBe(line);
});

test('a shallow clone says that its history is cut', async () => {
  const folder = folderWith({});
  repository.git('clone', '--depth=1', `file://${repository.folder}`, folder);
  const { git_blame, git_log } = await toolboxAt(folder);
  expect((await git_blame({ path: 'notes.txt' })).note).toContain('Shallow clone');
  expect((await git_log({})).note).toContain('Shallow clone');
});

test.each([
  ['git_show', { revision: 'v9' }, /names no commit.*main, v1|v1, main/],
  ['git_show', { revision: 'v1', path: 'notes.txt' }, /is not in commit/],
  ['git_show', { revision: 'v1', offset: 500 }, /past the end/],
  ['git_blame', { path: 'notes.txt', offset: 2 }, /has 1 line/],
  ['git_blame', { path: '.' }, /is a folder/],
  ['git_log', { since: 'last week' }, /YYYY-MM-DD/],
])('%s %j is explained', async (name, args, message) => {
  await expect((await toolboxAt(repository.folder))[name](args)).rejects.toMatchObject(toolError(message));
});

test('the rest of a word that starts on a hidden line cannot be quoted', async () => {
  const text = (last) => `one\nIt is un-\nsafe for children\nfour\nIt is il-\nlegal for ${last}\n`;
  const { folder, commit } = repositoryWith({ a: text('adults') });
  commit('Change', { a: text('anyone') });
  const { git_show, git_blame } = await toolboxAt(folder);
  const cases = [
    [await git_show({ revision: 'HEAD', path: 'a', offset: 3 }), 'safe for children'],
    [await git_show({ revision: 'HEAD^', offset: 7 }), 'safe for children'],
    [await git_show({ revision: 'HEAD' }), 'legal for adults'],
    [await git_blame({ path: 'a', offset: 3 }), 'safe for children'],
    [await git_blame({ path: 'a' }), 'legal for anyone'],
  ];
  for (const [output, quote] of cases) {
    expect(output.text).toContain(`[…]${quote}`);
    expect(cite(output, quote).verified).toBe(false);
  }
});

test("a commit's list of files is quoted with the commit, and apart from its message", async () => {
  const { git_log, git_show } = await toolboxAt(repository.folder);
  for (const shown of [await git_log({ revision: 'v1', limit: 1 }), await git_show({ revision: 'v1' })]) {
    expect(cite(shown, 'changed policy.md')).toMatchObject({ verified: true, commit: reversed });
    expect(cite(shown, 'in the books. changed policy.md').verified).toBe(false);
  }
});

test.each([
  ['on 2 March 2024', 'quoted'],
  ['at 2024-03-02 12:00', 'quoted'],
  [`in ${reversed.slice(0, 7)}`, 'quoted'],
  [`in \`${reversed}\`, after ${repository.start.slice(0, 10)}`, 'quoted'],
  ['on 1 March 2024', 'flagged'],
  ['on 2 April 2024', 'flagged'],
  ['in `abc1234def`', 'flagged'],
])('a statement that quotes a blamed line may give its commit and date (%#)', async (claim, standing) => {
  const { origin, text } = await (await toolboxAt(repository.folder)).git_blame({ path: 'régles [1].md' });
  const { statements } = check(`It changed ${claim}.${ref('The board rejected')}`, [{ id: 'S1', origin, text }]);
  expect(statements).toMatchObject([{ check: standing }]);
});
