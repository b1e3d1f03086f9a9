import { z } from 'zod';
import { CUT } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, type Tool, toolOutput } from '../define.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { type Change, type Commit, describeChange, readLog, type Version } from './commits.js';
import { Repository } from './repository.js';
import { fileRows, firstFew, messageRows, pageOfRows, type Row } from './rows.js';
import { FOLDER, isTooLarge, isWithheld, listTree, readBytes, resolvePath, SUBMODULE, sides } from './versions.js';

const DEFAULT_LIMIT = 20;
const MESSAGE_LINES = 8;
const FILES_NAMED = 5;
/** Short of the tool's time-out, so that a search of a huge history still gives what it found. */
const SCAN_MS = 45_000;
/** How many commits past a page are read to count the matches. */
const COUNT_AHEAD = 10_000;

const period = z
  .string()
  .refine(
    (text) => /^\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?$/.test(text),
    'use YYYY-MM-DD, YYYY-MM or YYYY',
  );
const words = z.string().refine((text) => !text.includes('\0'), 'remove the NUL character');

const schema = z.object({
  path: z.string().optional().describe('A file or folder, also a deleted one'),
  search: words.optional().describe('Exact text that the commit added or removed'),
  revision: z.string().optional().describe('Where to start, or a range such as v1..v2'),
  message: words.optional().describe('Text in the message'),
  author: words.optional(),
  since: period.optional().describe('YYYY-MM-DD'),
  until: period.optional(),
  offset: z.int().min(0).optional().describe('First commit, from 1'),
  limit: z.int().min(1).optional(),
});
type Query = z.output<typeof schema>;

async function resolveRange(repository: Repository, revision: string): Promise<string> {
  const [, from, dots, to] = /^(.*?)(\.\.\.?)(.*)$/s.exec(revision) ?? [];
  if (!dots) return repository.resolve(revision);
  return `${await repository.resolve(from || 'HEAD')}${dots}${await repository.resolve(to || 'HEAD')}`;
}

/** git's own filters go by another date than the one shown, and lose track of renames. */
function passesFilters(commit: Commit, { message = '', author = '', since = '', until = '' }: Query): boolean {
  const holds = (text: string, part: string) => text.toLowerCase().includes(part.toLowerCase());
  return (
    holds(commit.message, message) &&
    holds(`${commit.author} <${commit.email}>`, author) &&
    commit.date >= since &&
    commit.date.slice(0, until.length) <= until
  );
}

/** Whether the search also finds this change once secrets are masked. Else it could spell one out, letter by letter. */
async function matchesInTheOpen(repository: Repository, change: Change, search: string): Promise<boolean> {
  if (repository.root.allowSecrets) return true;
  const count = async (version: Version | undefined) => {
    if (!version || version.mode === SUBMODULE) return 0;
    if (await isTooLarge(repository, version)) return Number.NaN;
    return (await repository.root.mask((await readBytes(repository, version)).toString())).split(search).length - 1;
  };
  return (await count(change.before)) !== (await count(change.after));
}

/** That a search matched a file tells what the file held. */
async function searchableChanges(repository: Repository, changes: Change[], search: string): Promise<Change[]> {
  const found: Change[] = [];
  for (const change of changes) {
    if (found.length > FILES_NAMED) break;
    if (change.crossesRoot || (await isWithheld(repository, sides(change)))) continue;
    if (await matchesInTheOpen(repository, change, search)) found.push(change);
  }
  return found;
}

async function isFolder(repository: Repository, range: string, path: string): Promise<boolean> {
  if (path === '.') return true;
  const [entry] = await listTree(repository, range.replace(/.*\./, ''), path);
  return entry?.mode === FOLDER;
}

interface Scan {
  commits: Commit[];
  /** How many matched, as far as the history was read. */
  matched: number;
  ended: 'history' | 'page' | 'time';
}

async function scan(repository: Repository, query: Query, path: string, first: number): Promise<Scan> {
  const { search, message, author, since, until, limit = DEFAULT_LIMIT } = query;
  const range = await resolveRange(repository, query.revision || 'HEAD');
  const follow = !(await isFolder(repository, range, path));
  const selection = [range, ...repository.pathspec(path)];
  const unfiltered = !(follow || search || message || author || since || until);
  const flags = unfiltered
    ? [`--skip=${first - 1}`, `--max-count=${limit}`]
    : [...(follow ? ['--follow'] : []), ...(search ? [`-S${search}`] : [])];
  const deadline = AbortSignal.timeout(SCAN_MS);
  const result: Scan = { commits: [], matched: unfiltered ? first - 1 : 0, ended: 'history' };
  let readAhead = 0;
  try {
    const signal = AbortSignal.any([repository.signal, deadline]);
    for await (const commit of readLog(repository, [...flags, ...selection], signal)) {
      const pastPage = result.matched >= first + limit;
      if (pastPage && (search || ++readAhead > COUNT_AHEAD)) return { ...result, ended: 'page' };
      if (!passesFilters(commit, query)) continue;
      if (search) commit.changes = await searchableChanges(repository, commit.changes, search);
      // Following a file leads on to where it was before it came under the root.
      if ((search || follow) && commit.changes.length === 0) continue;
      if (++result.matched >= first && result.commits.length < limit) result.commits.push(commit);
    }
  } catch (error) {
    if (!deadline.aborted) throw error;
    return { ...result, ended: 'time' };
  }
  if (unfiltered) result.matched = Number(await repository.text(['rev-list', '--count', ...selection]));
  return result;
}

function commitRows(commit: Commit, searched: boolean): Row[] {
  const message = messageRows(commit);
  const changes = commit.changes.map(describeChange);
  // A search stops checking a commit's files once it has enough to name.
  const named =
    searched && changes.length > FILES_NAMED ? changes.with(-1, CUT) : firstFew(changes, FILES_NAMED, 'file');
  const facts = [commit.refs, commit.parents.length > 1 && 'merge'].filter(Boolean);
  return [
    ...message.slice(0, MESSAGE_LINES).filter((row) => typeof row === 'string' || row.content !== ''),
    ...(message.length > MESSAGE_LINES ? [`  ${CUT} git_show has the whole message`] : []),
    ...(facts.length > 0 ? [`  ${facts.join('; ')}`] : []),
    ...fileRows(commit.id, named.length > 0 ? [named.join(', ')] : []),
  ];
}

export function gitLogTool(root: Root): Tool {
  return defineTool({
    name: 'git_log',
    description:
      'List commits, newest first, with date, author, message and files. ' +
      'Call it to learn when and why something changed. It follows a file through renames.',
    schema,
    async run(query, { signal, maxChars }) {
      const repository = await Repository.open(root, signal);
      const path = await resolvePath(repository, query.path ?? '.');
      const first = query.offset || 1;
      const { commits, matched, ended } = await scan(repository, query, path, first);
      const caveats = joinNotes(
        ended === 'time' && `Stopped after ${SCAN_MS / 1000} s, so older commits are unread: give a path or a range.`,
        repository.shallowNote,
        !!query.search &&
          'search is case-sensitive, and sees neither secret files nor the text of PDF or Office files.',
      );
      if (commits.length === 0) {
        const reason =
          matched > 0 ? `offset is past the end: ${plural(matched, 'commit')} in all.` : 'No commits match.';
        const hint = matched === 0 && path !== '.' && 'path is exact, not a glob, and cannot lead into a submodule.';
        return toolOutput({ text: '', note: joinNotes(reason, caveats, hint), empty: true });
      }
      const groups = commits.map((commit) => commitRows(commit, !!query.search));
      return pageOfRows(groups, maxChars, (count) => {
        const last = first + count - 1;
        return joinNotes(
          `Commits ${first}-${last} of ${ended === 'history' ? '' : 'at least '}${matched}.`,
          last < matched && `Continue with offset=${last + 1}.`,
          caveats,
        );
      });
    },
  });
}
