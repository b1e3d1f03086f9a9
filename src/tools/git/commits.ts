import { DIFF_FLAGS, type Repository, records } from './repository.js';

/** A file as one commit has it. */
export interface Version {
  /** From the root. */
  path: string;
  mode: string;
  blob: string;
}

/** A side is absent where the file did not exist, or was outside the root. */
export interface Change {
  before?: Version;
  after?: Version;
  /** It was renamed into or out of the root. */
  crossesRoot: boolean;
}

export interface Commit {
  id: string;
  parents: string[];
  /** The author's, in the author's time zone, as in `2024-03-01 14:05 +01:00`. */
  date: string;
  author: string;
  email: string;
  /** The branches and tags that point at it. */
  refs: string;
  message: string;
  /** Only those under the root. git lists none for a merge. */
  changes: Change[];
}

const FIELDS = ['%H', '%P', '%aI', '%aN', '%aE', '%D', '%B'];
const CHANGE = /^\n?:(\d+) (\d+) (\w+) (\w+) ([A-Z])\d*$/;
const RAW_FLAGS = ['-z', '--raw', '--no-abbrev', '--root', '-M', ...DIFF_FLAGS];

export function shortId(id: string): string {
  return id.slice(0, 10);
}

async function take(fields: AsyncIterator<string>, count: number): Promise<string[]> {
  const taken: string[] = [];
  while (taken.length < count) taken.push((await fields.next()).value ?? '');
  return taken;
}

/** Reads the rest of one entry of git's raw format. */
async function readChange(repository: Repository, entry: string, fields: AsyncIterator<string>): Promise<Change[]> {
  const [, oldMode = '', newMode = '', oldBlob = '', newBlob = '', status = ''] = CHANGE.exec(entry) ?? [];
  const [oldPath = '', newPath = oldPath] = await take(fields, 'RC'.includes(status) ? 2 : 1);
  const version = (fullPath: string, mode: string, blob: string) => {
    const path = repository.underRoot(fullPath);
    return path && Number(mode) !== 0 ? { path, mode, blob } : undefined;
  };
  const [before, after] = [version(oldPath, oldMode, oldBlob), version(newPath, newMode, newBlob)];
  return before || after ? [{ before, after, crossesRoot: oldPath !== newPath && !(before && after) }] : [];
}

/** The commits that `git log` gives for these arguments. */
export async function* readLog(repository: Repository, args: string[], signal?: AbortSignal): AsyncGenerator<Commit> {
  const flags = [...RAW_FLAGS, '--no-notes', '--decorate=short', `--format=${FIELDS.join('%x00')}`];
  const fields = records(repository.stream(['log', ...flags, ...args], signal), '\0');
  let commit: Commit | undefined;
  for await (const field of fields) {
    if (CHANGE.test(field)) {
      commit?.changes.push(...(await readChange(repository, field, fields)));
      continue;
    }
    if (commit) yield commit;
    const [parents = '', time = '', author = '', email = '', refs = '', message = ''] = await take(
      fields,
      FIELDS.length - 1,
    );
    const date = `${time.slice(0, 10)} ${time.slice(11, 16)} ${time.slice(19).replace('Z', '+00:00')}`;
    commit = {
      id: field.trim(),
      parents: parents.match(/\w+/g) ?? [],
      date,
      author,
      email,
      refs,
      message: await repository.root.mask(message),
      changes: [],
    };
  }
  if (commit) yield commit;
}

export async function readCommit(repository: Repository, id: string): Promise<Commit> {
  for await (const commit of readLog(repository, ['-1', '--no-patch', id, '--'])) return commit;
  throw new Error(`git printed nothing for the commit ${id}`);
}

/** What differs under the root between two commits. With no `base`, everything in the first commit of a history. */
export async function readChanges(repository: Repository, base: string | undefined, id: string): Promise<Change[]> {
  const args = ['diff-tree', '-r', '--no-commit-id', ...RAW_FLAGS, ...(base ? [base] : []), id];
  const fields = records(repository.stream([...args, ...repository.pathspec()]), '\0');
  const changes: Change[] = [];
  for await (const field of fields) changes.push(...(await readChange(repository, field, fields)));
  return changes;
}

export function describeChange({ before, after }: Change): string {
  if (!before) return `added ${after?.path}`;
  if (!after) return `deleted ${before.path}`;
  return before.path === after.path ? `changed ${after.path}` : `renamed ${before.path} to ${after.path}`;
}
