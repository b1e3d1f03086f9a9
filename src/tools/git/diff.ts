import { type Change, describeChange, shortId, type Version } from './commits.js';
import { DIFF_FLAGS, type Repository, records } from './repository.js';
import { apartFrom, lineContent, type Row } from './rows.js';
import {
  isPlainText,
  isTooLarge,
  isWithheld,
  MAX_VERSION_MB,
  readStart,
  SUBMODULE,
  secretLines,
  sides,
} from './versions.js';

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const PATCH_FLAGS = [...DIFF_FLAGS, '--text', '--unified=3', '--inter-hunk-context=0', '--diff-algorithm=histogram'];

/** The two commits that are compared. Only a history's first commit has no base. */
interface Comparison {
  base?: string;
  id: string;
}

/** What the lines of one version are cited as. */
interface Side {
  path: string;
  hash?: null;
  commit: string;
}

async function* wholeFileRows(repository: Repository, version: Version, side: Side) {
  const masked = await secretLines(repository, version);
  async function* withFinalBreak() {
    let last: number | undefined = 10;
    for await (const chunk of repository.stream(['cat-file', 'blob', version.blob])) {
      last = chunk.at(-1);
      yield chunk;
    }
    if (last !== 10) yield Buffer.from('\n');
  }
  let line = 0;
  for await (const text of records(withFinalBreak(), '\n')) {
    line++;
    yield { ...side, line, content: lineContent(masked.get(line) ?? text) };
  }
}

interface Hunk {
  oldLine: number;
  newLine: number;
  /** Each with its sign. */
  lines: string[];
}

async function* readHunks(repository: Repository, before: Version, after: Version): AsyncGenerator<Hunk> {
  const [oldMasked, newMasked] = [await secretLines(repository, before), await secretLines(repository, after)];
  let hunk: Hunk | undefined;
  let [oldLine, newLine] = [0, 0];
  for await (const text of records(repository.stream(['diff', ...PATCH_FLAGS, before.blob, after.blob, '--']), '\n')) {
    const start = HUNK.exec(text);
    if (start) {
      if (hunk) yield hunk;
      [oldLine, newLine] = [Number(start[1]), Number(start[2])];
      hunk = { oldLine, newLine, lines: [] };
    } else if (hunk && /^[-+ ]/.test(text)) {
      const sign = text.charAt(0);
      const old = sign === '+' ? undefined : oldMasked.get(oldLine++);
      const current = sign === '-' ? undefined : newMasked.get(newLine++);
      hunk.lines.push(sign + (current ?? old ?? text.slice(1)));
    }
  }
  if (hunk) yield hunk;
}

/** The removed lines come first, so that the lines of the new version follow one another. */
function hunkRows({ oldLine, newLine, lines }: Hunk, old: Side, current: Side): Row[] {
  const removed: Row[] = [];
  const kept: Row[] = [];
  // Below the top of a file, the first line is read only to tell whether it ends in mid-word.
  const hidden = oldLine > 1 ? lineContent(lines[0]?.slice(1) ?? '') : undefined;
  let [oldAbove, newAbove, lastSign] = [hidden, hidden, ''];
  for (const [index, text] of lines.entries()) {
    const [sign, line] = [text.charAt(0), lineContent(text.slice(1))];
    if (sign === '-') removed.push({ ...old, line: oldLine, content: apartFrom(oldAbove, line) });
    else if (index > 0 || hidden === undefined) {
      if (sign !== lastSign) kept.push(sign === '+' ? 'added:' : 'unchanged:');
      kept.push({ ...current, line: newLine, content: apartFrom(newAbove, line) });
      [newAbove, lastSign] = [undefined, sign];
    }
    if (sign !== '+') [oldLine, oldAbove] = [oldLine + 1, sign === ' ' ? line : undefined];
    if (sign !== '-') newLine++;
  }
  return [removed.length > 0 ? '@@ removed:' : '@@', ...removed, ...kept];
}

async function whyNotShown(repository: Repository, change: Change): Promise<string | undefined> {
  const versions = sides(change);
  if (versions.some(({ mode }) => mode === SUBMODULE)) return 'a submodule';
  if (await isWithheld(repository, versions)) return 'withheld, as it may hold secrets';
  if (change.before?.blob === change.after?.blob) return 'same content';
  for (const version of versions) {
    if (!isPlainText(await readStart(repository, version)))
      return 'not plain text; read each version with revision and path';
    if (await isTooLarge(repository, version)) return `over ${MAX_VERSION_MB} MB`;
  }
  return undefined;
}

export async function* diffRows(repository: Repository, changes: Change[], { base = '', id }: Comparison) {
  for (const change of changes) {
    const { before, after } = change;
    const reason = await whyNotShown(repository, change);
    yield `--- ${describeChange(change)}${reason ? `: ${reason}` : ''}` as Row;
    if (reason) continue;
    // Removed lines go by another name than the lines that stay, so that no quote can run from the one to the other.
    const old = { path: `${before?.path}@${shortId(base)}`, hash: null, commit: base };
    const current = { path: after?.path ?? '', commit: id };
    if (before && after) {
      for await (const hunk of readHunks(repository, before, after)) yield* hunkRows(hunk, old, current);
    } else if (before) yield* wholeFileRows(repository, before, old);
    else if (after) yield* wholeFileRows(repository, after, current);
  }
}
