// grep's `count`: a table of the matches in each file, under their total.

import { ToolError } from '../../../schema/errors.js';
import type { ToolOutput } from '../../../schema/tool-output.js';
import { HIT, marked } from '../../../workflows/rules/calls/seen.js';
import { plural } from '../../../workflows/rules/text.js';
import { fitLines, joinNotes } from '../page.js';
import { NO_ROOM, PAGE_FILES, type Results } from './present.js';
import { ripgrep } from './ripgrep.js';
import type { Searchable } from './scope.js';

interface Count {
  path: string;
  matches: number;
  lines: number;
}

const HEADER = '| File | Matches | Matching lines |\n| --- | --- | --- |';

export async function countMatches(pattern: string, files: Searchable[], signal: AbortSignal): Promise<Count[]> {
  const counts: Count[] = [];
  let lastLine = 0;
  for await (const { path, line } of ripgrep({ pattern, everyMatch: true }, files, signal)) {
    const count = counts.at(-1);
    if (count?.path === path) {
      count.matches++;
      if (line !== lastLine) count.lines++;
    } else counts.push({ path, matches: 1, lines: 1 });
    lastLine = line;
  }
  return counts;
}

const row = ({ path, matches, lines }: Count) => `| ${path.replaceAll('|', '\\|')} | ${matches} | ${lines} |`;

/** The total comes first, so that every page has it. */
export function presentCounts(
  counts: Count[],
  searched: number,
  { offset, caveat, maxChars }: Omit<Results, 'hits'>,
): ToolOutput {
  const sum = (key: 'matches' | 'lines') => counts.reduce((total, count) => total + count[key], 0);
  const path = `Total: ${counts.length} of ${plural(searched, 'searched file')}`;
  const total = row({ path, matches: sum('matches'), lines: sum('lines') });
  const wanted = counts.slice(offset - 1, offset - 1 + PAGE_FILES);
  const page = fitLines([`${HEADER}\n${total}`, ...wanted.map(row)], maxChars, (rows) => {
    const next = offset + rows - 1;
    return joinNotes(next <= counts.length && `More files: grep with offset=${next}.`, caveat);
  });
  if (!page) throw new ToolError(NO_ROOM);
  const shown = wanted.slice(0, page.count - 1).map(({ path }) => path);
  return { text: page.text, note: page.note, seen: marked(shown, HIT) };
}
