import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { firstState } from '../../src/runs/setup/first-state.js';
import { defineTool } from '../../src/tools/define.js';
import { openToolbox, specOf } from '../../src/tools/toolbox.js';
import { repositoryWith } from './git/support.js';
import { folderWith } from './support.js';
import { toolboxAt } from './toolbox-support.js';

const own = (name) => defineTool({ name, description: 'Mine.', schema: z.object({}), run: () => 'mine' });

test("a user's tool takes the place of the built-in tool with its name", async () => {
  const names = ['grep', 'sql', 'git_log', 'search_files'];
  const toolbox = await openToolbox({ root: repositoryWith({ 'a.txt': 'a' }).folder, tools: names.map(own) });
  await toolbox.close();
  const listed = toolbox.tools.filter(({ name }) => names.includes(name));
  expect(listed.map(({ description }) => description)).toEqual(['Mine.', 'Mine.', 'Mine.', 'Mine.']);
  expect(toolbox.tools.map(({ name }) => name)).toContain('git_show');
});

test("so does a user's own activity", async () => {
  const toolbox = await openToolbox({ root: folderWith({}) }, { sql() {} });
  await toolbox.close();
  expect(toolbox.tools.map(({ name }) => name)).not.toContain('sql');
});

test.each([[['think']], [['sql', 'sql']]])('%j is refused', async (names) => {
  await expect(openToolbox({ root: folderWith({}), tools: names.map(own) })).rejects.toThrow(`"${names[0]}" is taken`);
});

test('the git tools are offered only in a repository', async () => {
  const { folder } = repositoryWith({ 'docs/a.txt': 'a' });
  expect(await toolboxAt(`${folder}/docs`)).toHaveProperty('git_blame');
  expect(await toolboxAt(`${folder}/.git/hooks`)).not.toHaveProperty('git_blame');
  expect(await toolboxAt(folderWith({ '.git/stray': '' }))).not.toHaveProperty('git_blame');
});

test('the git tools are not offered without git', async () => {
  const { folder } = repositoryWith({ 'a.txt': 'a' });
  const { PATH } = process.env;
  process.env.PATH = folderWith({});
  try {
    expect(await toolboxAt(folder)).not.toHaveProperty('git_log');
  } finally {
    process.env.PATH = PATH;
  }
});

test('built-in tools keep their limits on length, without offering them to the model', async () => {
  const toolbox = await openToolbox({ root: folderWith({}) });
  await toolbox.close();
  expect(JSON.stringify(toolbox.tools)).not.toContain('maxLength');
  const { calculate } = await toolboxAt(folderWith({}));
  await expect(calculate({ expression: '1'.repeat(4001) })).rejects.toThrow(/4000/);
});

test('the least budget of release 0.1 still starts a run, which says what it went without', async () => {
  const toolbox = await openToolbox({ root: repositoryWith({ 'a.txt': 'a' }).folder, tools: [] });
  await toolbox.close();
  const start = (options) => firstState({ question: 'Why?', ...options }, { tools: toolbox.tools.map(specOf) });
  expect(start({ maxTokens: 18_584, maxUsd: 0.0711 }).notices).toEqual([
    expect.stringMatching(/short prompt, and without search_files, git_log/),
  ]);
  expect(start({ maxTokens: 14_486, maxUsd: 0.061, preset: 'code' }).setup.tools.map(({ name }) => name)).toContain(
    'grep',
  );
  expect(start({ maxTokens: 18_584, tools: ['read_file', 'sql'] }).setup.tools).toHaveLength(2);
  expect(start({ maxUsd: 0.2 }).notices).toEqual([]);
});
