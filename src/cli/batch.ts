// The file of `start --from`.

import type { StartOptions } from '../runs/dogged.js';
import { DoggedError } from '../schema/errors.js';
import { tagsSchema } from '../schema/tags.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import { formatUsd } from '../workflows/rules/format.js';
import type { RunState } from '../workflows/rules/run/state.js';
import { plural } from '../workflows/rules/text.js';
import { parseJson, within } from './input.js';

interface Entry {
  options: StartOptions;
  /** Its dollar cap, if it has one. */
  usd: number | null;
}

const MAX_RUNS = 10_000;
const MAX_PROBLEMS = 5;

function optionsOn(line: string): StartOptions {
  if (/^\[\s*($|[{"])/.test(line)) throw new DoggedError('usage', 'give one JSON object a line, with no array around.');
  if (line.startsWith('{')) return parseJson(line) as StartOptions;
  // Taken as a question, it would cost money; skipped, a question could be lost.
  if (/^(#+|\/\/)(\s|$)|^```/.test(line)) {
    throw new DoggedError(
      'usage',
      'this looks like a comment or a code fence. Remove it, or give it as {"question": …}.',
    );
  }
  return { question: line };
}

/** A line's tags add to the default ones. */
function withDefaults(own: StartOptions, defaults: Partial<StartOptions>): StartOptions {
  const addsTags = tagsSchema.safeParse(own.tags).success;
  return { ...defaults, ...own, ...(addsTags && { tags: { ...defaults.tags, ...own.tags } }) };
}

/**
 * Checks every line, and names the bad ones. A line is a question, or a JSON object whose options take the place of
 * `defaults`. Lines that ask for the same run give one entry.
 */
export function parseBatch(
  { name, text }: { name: string; text: string },
  defaults: Partial<StartOptions>,
  check: (options: StartOptions) => RunState,
): Entry[] {
  const lines = text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? { line: line.trim(), number: index + 1 } : []));
  if (lines.length === 0) throw new DoggedError('usage', `${name} has no questions.`);
  if (lines.length > MAX_RUNS)
    throw new DoggedError('usage', `${name} is over the limit of ${plural(MAX_RUNS, 'run')}.`);

  const entries = new Map<string, Entry & { number: number; print: string }>();
  const problems: string[] = [];
  function take(line: string, number: number): void {
    const given = withDefaults(optionsOn(line), defaults);
    const { budget, question } = check(given);
    // An accent can be saved in two ways, and the run's id depends on the question.
    const options = { ...given, question: question.normalize() };
    const print = fingerprint(options, 32);
    const key = options.id ?? print;
    const earlier = entries.get(key);
    if (!earlier) entries.set(key, { options, usd: budget.usd, number, print });
    else if (earlier.print !== print) throw new DoggedError('usage', `line ${earlier.number} has the same id.`);
  }
  for (const { line, number } of lines) {
    try {
      within(`line ${number}`, () => take(line, number));
    } catch (error) {
      if (!(error instanceof DoggedError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length === 0) return [...entries.values()].map(({ options, usd }) => ({ options, usd }));
  const more = problems.length > MAX_PROBLEMS ? ` And ${plural(problems.length - MAX_PROBLEMS, 'more line')}.` : '';
  throw new DoggedError('usage', `Nothing was started. ${name}, ${problems.slice(0, MAX_PROBLEMS).join(' ')}${more}`);
}

export function worstCase(entries: Entry[]): string {
  const total = formatUsd(entries.reduce((sum, { usd }) => sum + (usd ?? 0), 0));
  const uncapped = entries.filter(({ usd }) => usd === null).length;
  const beyond = uncapped > 0 ? `, plus ${plural(uncapped, 'run')} with no dollar cap` : '';
  return `${plural(entries.length, 'run')}. Worst case: ${total} in all${beyond}.`;
}
