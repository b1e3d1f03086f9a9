import { buffer } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import { runProgram } from '../../platform/children.js';
import { ToolError } from '../../schema/errors.js';
import { head, oneLine } from '../../workflows/rules/text.js';
import type { Root } from '../files/root.js';
import { isInCheckout } from '../files/walk.js';

/** Settings that would make git run a program or read another file, or would change what it prints. */
const OVERRIDES = [
  'core.fsmonitor=',
  'core.quotePath=false',
  'diff.relative=false',
  'diff.suppressBlankEmpty=false',
  'i18n.logOutputEncoding=UTF-8',
  'log.follow=false',
  'log.showSignature=false',
  'mailmap.file=',
].flatMap((setting) => ['-c', setting]);

/** For every command that compares files. Attributes and settings can name a program or a file for each of these. */
export const DIFF_FLAGS = ['--no-ext-diff', '--no-textconv', '--no-color', '--submodule=short', '-O/dev/null'];

function environment(): NodeJS.ProcessEnv {
  // A worker started from a hook inherits GIT_DIR and its kin, which would lead to another repository.
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(?!GIT_)|^GIT_(CONFIG_|CEILING_|DISCOVERY_)/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    LC_ALL: 'C',
    // A partial clone fetches what it lacks. Versions that do not know the first setting obey the second.
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: '',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_LITERAL_PATHSPECS: '1',
  };
}

/** git could not start, or ended in failure. The message may hold absolute paths. */
class GitFailure extends Error {}

/** What a git command prints. Leaving the loop stops the command. */
function runGit(folder: string, args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  return runProgram('git', ['-C', folder, '--no-pager', ...OVERRIDES, ...args], {
    signal,
    env: environment(),
    check({ status, message }) {
      if (status !== 0) throw new GitFailure(head(message, 4000) || `it ended with ${status}`);
    },
  });
}

/** The pieces of an output that end in `separator`. */
export async function* records(chunks: AsyncIterable<Buffer>, separator: '\0' | '\n'): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let open = '';
  for await (const chunk of chunks) {
    const pieces = decoder.write(chunk).split(separator);
    pieces[0] = open + pieces[0];
    open = pieces.pop() ?? '';
    yield* pieces;
  }
}

const DISTRUSTED = /dubious ownership|unsafe repository/;
const LOCATE = ['rev-parse', '--is-inside-work-tree', '--is-shallow-repository', '--show-prefix'];
const NAMES_SUGGESTED = 12;

/** A repository that git distrusts counts, so that a call can name the fix. */
export async function isInRepository(root: Root): Promise<boolean> {
  if (!isInCheckout(root.absolute)) return false;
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
