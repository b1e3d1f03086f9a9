import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, type Tool, toolOutput } from '../define.js';
import { byteChunks } from '../files/content.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { shortId, type Version } from './commits.js';
import { Repository, records } from './repository.js';
import { apartFrom, lineContent, messageRows, pageOfRows, type Row } from './rows.js';
import { FOLDER, findVersion, isPlainText, readBytes, resolvePath, secretLines } from './versions.js';

/** No row is shorter, so no page has room for more lines than this allows. */
const MIN_ROW_CHARS = 12;

function localTime(seconds: string, zone: string): string {
  const [, sign = '+', hours = '00', minutes = '00'] = /^([+-])(\d\d)(\d\d)$/.exec(zone) ?? [];
  const offset = Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
  const time = new Date((Number(seconds) + offset) * 1000).toJSON() ?? 'unknown';
  return `${time.slice(0, 10)} ${time.slice(11, 16)} ${sign}${hours}:${minutes}`;
}

/** git puts a name with unusual characters in quotes, as C does. */
function unquote(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replace(/\\(["\\])/g, '$1') : name;
}

/** One group for each line. Where the commit changes, its own line comes first. */
async function blameRows(repository: Repository, id: string, version: Version, from: number, to: number) {
  const { path } = version;
  const masked = await secretLines(repository, version);
  // The line above is read only to tell whether it ends in mid-word.
  const start = Math.max(1, from - 1);
  const flags = ['--line-porcelain', '--no-textconv', '--no-ignore-revs-file', `-L${start},${to}`];
  const groups: Row[][] = [];
  let facts = new Map<string, string>();
  let [commit, previous, above, line] = ['', '', '', start];
  for await (const text of records(repository.stream(['blame', ...flags, id, '--', path]), '\n')) {
    if (!text.startsWith('\t')) {
      const [key = '', ...value] = text.split(' ');
      if (facts.size === 0) commit = key;
      facts.set(key, value.join(' '));
      continue;
    }
    const fact = (key: string) => facts.get(key) ?? '';
    const wasOutside = repository.underRoot(unquote(fact('filename'))) === undefined;
    const heading = messageRows({
      id: commit,
      date: localTime(fact('author-time'), fact('author-tz')),
      author: fact('author'),
      message: wasOutside ? '(the file was outside the root then)' : await repository.root.mask(fact('summary')),
    });
    const row = { path, line, content: lineContent(masked.get(line) ?? text.slice(1)), commit };
    if (line > from && commit === previous) groups.push([row]);
    else if (line >= from) groups.push([...heading, { ...row, content: apartFrom(above, row.content) }]);
    [previous, above, facts] = [commit, row.content, new Map()];
    line++;
  }
  return groups;
}

/** Compared here, because git would run the filters that the repository names. */
async function differsFromWorkingCopy({ root, signal }: Repository, path: string, committed: Buffer): Promise<boolean> {
  const file = await root.findIfAllowed(path, signal);
  if (!file?.stats.isFile() || file.stats.size > 2 * committed.length) return true;
  const lines = (bytes: Buffer) => bytes.toString('latin1').replaceAll('\r\n', '\n');
  return lines(await buffer(byteChunks(file.absolute, signal))) !== lines(committed);
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(10); at !== -1; at = bytes.indexOf(10, at + 1)) count++;
  return bytes.length === 0 || bytes.at(-1) === 10 ? count : count + 1;
}

export function gitBlameTool(root: Root): Tool {
  return defineTool({
    name: 'git_blame',
    description: 'Show the lines of a text file, each run of them under the commit that last changed it.',
    schema: z.object({
      path: z.string().min(1),
      offset: z.int().min(0).optional().describe('First line, from 1'),
      limit: z.int().min(1).optional(),
      revision: z.string().optional().describe('As of this commit'),
    }),
    async run({ path: requested, offset, limit = Infinity, revision }, { signal, maxChars }) {
      const repository = await Repository.open(root, signal);
      const path = await resolvePath(repository, requested);
      const id = await repository.resolve(revision || 'HEAD');
      const version = await findVersion(repository, id, path);
      if (version.mode === FOLDER) throw new ToolError(`"${path}" is a folder. Call git_log for its history.`);
      const bytes = await readBytes(repository, version);
      if (!isPlainText(bytes)) throw new ToolError(`"${path}" is not plain UTF-8 text. Call git_log for its history.`);
      const total = countLines(bytes);
      const from = offset || 1;
      if (total === 0) return toolOutput({ text: '', note: 'The file is empty.', empty: true });
      if (from > total) {
        throw new ToolError(
          `offset ${from} is past the end: in ${shortId(id)}, "${path}" has ${plural(total, 'line')}.`,
        );
      }
      const to = Math.min(total, from - 1 + Math.min(limit, Math.ceil(maxChars / MIN_ROW_CHARS)));
      const edited = !revision && (await differsFromWorkingCopy(repository, path, bytes));
      return pageOfRows(await blameRows(repository, id, version, from, to), maxChars, (count) =>
        joinNotes(
          count < total && `Lines ${from}-${from + count - 1} of ${total}.`,
          from + count <= total && `Continue with offset=${from + count}.`,
          edited && 'These are the lines as last committed. The file on disk differs.',
          repository.shallowNote,
        ),
      );
    },
  });
}
