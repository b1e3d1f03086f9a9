// Which of the places that hold a quote is the one that its statement means.

/** A place that holds the quote. */
export interface Candidate {
  /** Absent where the source has no numbered lines. */
  path?: string;
  line?: number;
  lastLine?: number;
  location: string;
  /** The rest of its line. */
  around: string;
  /** Its whole sentence or row. */
  context(): string;
}

export interface Choice<Found> {
  chosen: Found;
  /** The locations that could as well be meant. */
  rivals: string[];
}

const MAX_RIVALS = 8;
const MIN_STEM_CHARS = 4;

export function splitPlace(at: string): { path: string; line?: number } {
  const [, path = at, line] = /^(?:(.*):)?(\d+)(?:[-–]\d+)?:?$/s.exec(at) ?? [];
  return line === undefined ? { path } : { path: path === at ? '' : path, line: Number(line) };
}

/** The end of a path will do, and so will none. */
export function isPath(path: string, given: string): boolean {
  return given === '' || `/${path}`.normalize().endsWith(`/${given.replace(/^\.\//, '')}`.normalize());
}

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+(?:[.,]\d+)*/gu) ?? [];

/** How much of a file's name a statement gives: its path, its name, or its name without the extension. */
function naming(claim: string, path: string): number {
  const name = path.slice(path.lastIndexOf('/') + 1);
  const stem = name.replace(/\.\w+$/, '');
  const spaced = (text: string) =>
    ` ${text
      .toLowerCase()
      .split(/[^\p{L}\p{N}]+/u)
      .join(' ')
      .trim()} `;
  const given = [path, name, ...(stem.length >= MIN_STEM_CHARS ? [stem] : [])].find((text) =>
    spaced(claim).includes(spaced(text)),
  );
  return given ? wordsOf(given).length + given.length : 0;
}

function best<Found>(candidates: Found[], score: (candidate: Found) => number): Found[] {
  const scores = candidates.map(score);
  const top = Math.max(...scores);
  return candidates.filter((_, index) => scores[index] === top);
}

/** The same whole sentence twice in one file says the same in both places. A heading or a row does not. */
function isAsGood(one: Candidate, other: Candidate): boolean {
  if (one.location === other.location) return true;
  return one.path === other.path && /[.!?;。]\W?$/.test(one.context()) && one.context() === other.context();
}

/**
 * Takes the place that `at` names, then the file that the statement names, then the line that is most like the
 * statement. Words that two files share with a statement by chance decide nothing between them.
 */
export function choosePlace<Found extends Candidate>(
  all: Found[],
  claim: string,
  at?: string,
): Choice<Found> | undefined {
  const wanted = splitPlace(at ?? '');
  let left = all.filter(({ path }) => path === undefined || isPath(path, wanted.path));
  if (left.length < 2) return left[0] && { chosen: left[0], rivals: [] };
  const { line: wantedLine = NaN } = wanted;
  left = best(left, ({ path }) => Number(path === wanted.path));
  left = best(left, ({ line = NaN, lastLine = line }) => Number(line <= wantedLine && wantedLine <= lastLine));
  left = best(left, ({ path }) => (path === undefined ? 0 : naming(claim, path)));
  const claimed = new Set(wordsOf(claim));
  const closest = best(left, ({ around }) => new Set(wordsOf(around).filter((word) => claimed.has(word))).size);
  // A heading, rather than its entry in the contents.
  const [chosen, ...tied] = best(closest, ({ around }) => Number(/^#{1,6} /.test(around))) as [Found, ...Found[]];
  const others = left.filter((other) => other.path !== chosen.path || tied.includes(other));
  const rivals = others.filter((other) => !isAsGood(chosen, other)).map(({ location }) => location);
  return { chosen, rivals: [...new Set(rivals)].slice(0, MAX_RIVALS) };
}
