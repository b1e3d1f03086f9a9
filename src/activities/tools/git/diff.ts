import { type Change, describeChange, shortId, type Version } from './commits.js';
import { DIFF_FLAGS, records } from './process.js';
import type { Repository } from './repository.js';
import type { Row } from './rows.js';
import { isPlainText, isTooLarge, isWithheld, MAX_VERSION_MB, readStart, SUBMODULE, sides } from './versions.js';

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const PATCH_FLAGS = [...DIFF_FLAGS, '--text', '--unified=2', '--inter-hunk-context=0', '--diff-algorithm=histogram'];

/** The two commits that are compared. Only a history's first commit has no base. */
export interface Comparison {
  base?: string;
  id: string;
}

function content(line: string): string {
  return line.replace(/^\ufeff|\r$/g, '');
}

/** Removed lines go by another name than the lines that stay, so that no quote can run from the one to the other. */
function oldName({ path }: Version, base: string): string {
  return `${path}@${shortId(base)}`;
}

async function* wholeFileRows(repository: Repository, version: Version, path: string, commit: string) {
  async function* withFinalBreak() {
    let last: number | undefined = 10;
    for await (const chunk of repository.stream(['cat-file', 'blob', version.blob])) {
      last = chunk.at(-1);
      yield chunk;
    }
    if (last !== 10) yield Buffer.from('\n');
  }
  let line = 0;
  for await (const text of records(withFinalBreak(), '\n'))
    yield { path, line: ++line, content: content(text), commit };
}

/** In each hunk the removed lines come first, so that the lines of the new version follow one another. */
async function* patchRows(repository: Repository, before: Version, after: Version, base: string, id: string) {
  let [oldLine, newLine] = [0, 0];
  let removed: Row[] = [];
  let kept: Row[] = [];
  let lastSign = '';
  const hunk = () =>
    oldLine === 0 && newLine === 0 ? [] : [removed.length ? '@@ removed:' : '@@', ...removed, ...kept];
  for await (const text of records(repository.stream(['diff', ...PATCH_FLAGS, before.blob, after.blob, '--']), '\n')) {
    const start = HUNK.exec(text);
    const sign = text.charAt(0);
    if (start) {
      yield* hunk();
      [oldLine, newLine, removed, kept, lastSign] = [Number(start[1]), Number(start[2]), [], [], ''];
    } else if (oldLine === 0 && newLine === 0) {
      // The patch's own header.
    } else if (sign === '-') {
      removed.push({ path: oldName(before, base), line: oldLine++, content: content(text.slice(1)), commit: base });
    } else if (sign === '+' || sign === ' ') {
      if (sign !== lastSign) kept.push(sign === '+' ? 'added:' : 'unchanged:');
      kept.push({ path: after.path, line: newLine++, content: content(text.slice(1)), commit: id });
      if (sign === ' ') oldLine++;
      lastSign = sign;
    }
  }
  yield* hunk();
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
    if (before && after) yield* patchRows(repository, before, after, base, id);
    else if (before) yield* wholeFileRows(repository, before, oldName(before, base), base);
    else if (after) yield* wholeFileRows(repository, after, after.path, id);
  }
}
