import { StringDecoder } from 'node:string_decoder';
import { runProgram } from '../../platform/children.js';
import { head } from '../../workflows/rules/text.js';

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
export class GitFailure extends Error {}

/** What a git command prints. Leaving the loop stops the command. */
export function runGit(folder: string, args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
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
