import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { folderWith } from '../support.js';

/** A repository whose first commit has these files. Commit N is made on day N of March 2024. */
export function repositoryWith(first) {
  const folder = folderWith({});
  let day = 0;
  const git = (...args) => {
    const date = `2024-03-${String(day || 1).padStart(2, '0')}T12:00:00+01:00`;
    const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.com'];
    return execFileSync('git', [...identity, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  };
  /** A file given as null is deleted. Returns the commit's id. */
  const commit = (message, files) => {
    day++;
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      if (content === null) rmSync(join(folder, path));
      else writeFileSync(join(folder, path), content);
    }
    git('add', '-A');
    git('commit', '--allow-empty', '-m', message);
    return git('rev-parse', 'HEAD');
  };
  git('init', '-b', 'main');
  return { folder, git, commit, start: commit('Start', first) };
}

export const lines = (count, word = 'line') => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join('');

/** The first lines of the messages in a result, in order. */
export const subjects = ({ text }) => [...text.matchAll(/^commit \w+:1:.*?, .*?: (.*)/gm)].map((match) => match[1]);
