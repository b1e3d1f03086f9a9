import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import type { ToolOutput } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, type Tool, toolOutput } from '../define.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { type Change, describeChange, readChanges, readCommit, shortId } from './commits.js';
import { diffRows } from './diff.js';
import { showVersion } from './old-file.js';
import { Repository } from './repository.js';
import { apartFrom, fileRows, firstFew, messageRows, pageOfRows, type Row, renderedLength } from './rows.js';
import { FOLDER, findVersion, listTree, resolvePath, sides } from './versions.js';

const FILES_LISTED = 30;

interface Paging {
  first: number;
  limit: number;
  maxChars: number;
}

/** Stops reading once the page is full, so a huge difference costs no more than a small one. */
async function page(rows: AsyncIterable<Row> | Row[], paging: Paging, ifMore?: string, always?: string | false) {
  const { first, limit, maxChars } = paging;
  const taken: Row[][] = [];
  let [seen, chars, heading] = [0, 0, ''];
  let skipped: Exclude<Row, string> | undefined;
  for await (const row of rows) {
    if (typeof row === 'string') heading = row;
    if (++seen < first) {
      if (typeof row !== 'string') skipped = row;
      continue;
    }
    if (taken.length === limit || chars > maxChars) break;
    // A page that starts among added lines must say that they are.
    const resumes = taken.length === 0 && heading && typeof row !== 'string';
    const continues = typeof row !== 'string' && skipped?.path === row.path && skipped.line === row.line - 1;
    const shown = continues ? { ...row, content: apartFrom(skipped?.content, row.content) } : row;
    taken.push(resumes ? [heading, shown] : [shown]);
    chars += renderedLength([row]);
  }
  if (taken.length === 0) throw new ToolError(`offset ${first} is past the end: there are ${plural(seen, 'line')}.`);
  return pageOfRows(taken, maxChars, (count) =>
    joinNotes(first + count <= seen && joinNotes(`Continue with offset=${first + count}.`, ifMore), always),
  );
}

function overview(changes: Change[]): string[] {
  if (changes.length < 2) return [];
  const listed = firstFew(changes.map(describeChange), FILES_LISTED, 'file');
  return [`${plural(changes.length, 'file')}:`, ...listed.map((line) => `  ${line}`)];
}

async function* followedBy(first: Row[], rest: AsyncIterable<Row>): AsyncGenerator<Row> {
  yield* first;
  yield* rest;
}

function nothing(note: string): ToolOutput {
  return toolOutput({ text: '', note, empty: true });
}

async function showCommit(repository: Repository, id: string, paging: Paging): Promise<ToolOutput> {
  const commit = await readCommit(repository, id);
  const [base, ...merged] = commit.parents;
  const changes = await readChanges(repository, base, id);
  if (changes.length === 0 && repository.prefix)
    return nothing(`Commit ${shortId(id)} changed nothing under the root.`);
  const merge = merged.length > 0 && `merge of ${merged.map(shortId).join(', ')}, compared with its first parent`;
  const facts = [commit.refs, base ? `parent ${shortId(base)}` : 'no parent', merge].filter(Boolean).join('; ');
  const rows = followedBy(
    [
      ...messageRows(commit),
      facts,
      ...fileRows(id, changes.length === 1 ? changes.map(describeChange) : overview(changes)),
    ],
    diffRows(repository, changes, { base, id }),
  );
  const narrower =
    base && changes.length > 1 ? `For one file's change, give path and base="${shortId(base)}".` : undefined;
  return page(rows, paging, narrower, !base && repository.shallowNote);
}

async function showDifference(repository: Repository, base: string, id: string, path: string, paging: Paging) {
  // Picked from all the changes, because git sees no rename to or from a path that it was not given.
  const changes = (await readChanges(repository, base, id)).filter((change) =>
    sides(change).some((side) => path === '.' || `${side.path}/`.startsWith(`${path}/`)),
  );
  if (changes.length === 0) {
    return nothing(`Nothing ${path === '.' ? 'under the root' : 'at that path'} differs between those commits.`);
  }
  return page(followedBy(overview(changes), diffRows(repository, changes, { base, id })), paging);
}

async function showFolder(repository: Repository, id: string, path: string, paging: Paging): Promise<ToolOutput> {
  const entries = await listTree(repository, id, `${path}/`);
  if (entries.length === 0) return nothing(`Commit ${shortId(id)} has no files there.`);
  return page(
    entries.map((entry) => entry.path + (entry.mode === FOLDER ? '/' : '')),
    paging,
  );
}

export function gitShowTool(root: Root): Tool {
  return defineTool({
    name: 'git_show',
    description:
      "Show a commit's message and changes. With path, that file, document or folder as it was then. " +
      'With base, what changed from base to revision, under path if given.',
    schema: z.object({
      revision: z.string().min(1).describe('A commit id, branch or tag, or such as HEAD~2'),
      path: z.string().optional(),
      base: z.string().optional(),
      offset: z.int().min(0).optional().describe('First line, from 1'),
      limit: z.int().min(1).optional(),
      column: z.int().min(1).optional().describe("Where to start within a file's very long line"),
    }),
    timeoutMs: 300_000,
    async run({ revision, path: requested, base, offset, limit = Infinity, column = 1 }, { signal, maxChars }) {
      const repository = await Repository.open(root, signal);
      const path = await resolvePath(repository, requested ?? '.');
      const id = await repository.resolve(revision);
      const paging = { first: offset || 1, limit, maxChars };
      if (base) return showDifference(repository, await repository.resolve(base), id, path, paging);
      if (!requested) return showCommit(repository, id, paging);
      const version = await findVersion(repository, id, path);
      if (version.mode === FOLDER) return showFolder(repository, id, path, paging);
      return showVersion(repository, id, version, { ...paging, column });
    },
  });
}
