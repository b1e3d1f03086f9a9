import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import type { Root } from '../files/root.js';
import { GitFailure, runGit } from './process.js';

const DISTRUSTED = /dubious ownership|unsafe repository/;
const LOCATE = ['rev-parse', '--is-inside-work-tree', '--is-shallow-repository', '--show-prefix'];
const NAMES_SUGGESTED = 12;

function hasGitFolderAbove(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && hasGitFolderAbove(dirname(folder)));
}

/** A repository that git distrusts counts, so that a call can name the fix. */
export async function isInRepository(root: Root): Promise<boolean> {
  if (!hasGitFolderAbove(root.absolute)) return false;
  try {
    return String(await buffer(runGit(root.absolute, LOCATE, AbortSignal.timeout(10_000)))).startsWith('true');
  } catch (error) {
    return DISTRUSTED.test((error as Error).message);
  }
}

function explain({ message }: GitFailure): ToolError {
  if (DISTRUSTED.test(message)) {
    return new ToolError('git refuses this repository because another user owns it. Its safe.directory must list it.');
  }
  if (/promisor|lazy fetch/.test(message)) {
    return new ToolError('This is a partial clone that lacks those old versions, and they are never fetched.');
  }
  const reason = message.replace(/^(fatal|error): /gm, '').replace(/(?<![\w.])(?:[A-Z]:)?\/[^\s'")]+/g, '(a path)');
  return new ToolError(`git failed: ${oneLine(reason, 300)}`);
}

async function* explainedGit(root: Root, args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* runGit(root.absolute, args, signal);
  } catch (error) {
    throw error instanceof GitFailure ? explain(error) : error;
  }
}

/** The repository that holds the root, for the length of one call. Commands run in the root. */
export class Repository {
  private constructor(
    readonly root: Root,
    readonly signal: AbortSignal,
    /** From the top of the repository to the root: empty, or ending in a slash. */
    readonly prefix: string,
    readonly shallow: boolean,
  ) {}

  static async open(root: Root, signal: AbortSignal): Promise<Repository> {
    const [inside, shallow, ...prefix] = String(await buffer(explainedGit(root, LOCATE, signal))).split('\n');
    if (inside !== 'true') throw new ToolError('The root is no longer in a git repository.');
    return new Repository(root, signal, prefix.slice(0, -1).join('\n'), shallow === 'true');
  }

  stream(args: string[], signal = this.signal): AsyncGenerator<Buffer> {
    return explainedGit(this.root, args, signal);
  }

  async text(args: string[]): Promise<string> {
    return String(await buffer(this.stream(args)));
  }

  /** A path that git printed, as a path from the root. Nothing if it is outside. */
  underRoot(path: string): string | undefined {
    return path.startsWith(this.prefix) ? path.slice(this.prefix.length) : undefined;
  }

  /** Limits a command to a path, and always to the root. With no limit at all, git also lists empty commits. */
  pathspec(path = '.'): string[] {
    return path === '.' && !this.prefix ? ['--'] : ['--', path];
  }

  /** The full id of a commit. Only ids reach other commands, as a revision can also be an option or name any file. */
  async resolve(revision: string): Promise<string> {
    const name = revision.trim().replace(/^commit /, '');
    if (/^[-^]|[:\0]|\.\./.test(name)) {
      throw new ToolError(
        `"${oneLine(revision, 100)}" is not one commit. Give an id, a branch, a tag or the like of HEAD~2, and a file as path.`,
      );
    }
    try {
      const args = ['rev-parse', '--verify', `${name}^{commit}`];
      return String(await buffer(runGit(this.root.absolute, args, this.signal))).trim();
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      if (name === 'HEAD') throw new ToolError('The current branch has no commits yet.');
      const reason = /ambiguous/.test(error.message) ? 'starts several ids' : 'names no commit';
      throw new ToolError(`"${oneLine(name, 100)}" ${reason}. ${await this.#suggestions()}`);
    }
  }

  async #suggestions(): Promise<string> {
    const flags = ['--sort=-creatordate', `--count=${NAMES_SUGGESTED}`, '--format=%(refname:short)'];
    const names = await this.text(['for-each-ref', ...flags, 'refs/heads', 'refs/tags', 'refs/remotes']);
    const newest = oneLine(names.trim().replaceAll('\n', ', '), 400);
    return `Find one with git_log.${newest && ` Newest branches and tags: ${newest}.`}`;
  }

  get shallowNote(): string | false {
    return this.shallow && 'Shallow clone: the oldest commit stands for all before it.';
  }
}
