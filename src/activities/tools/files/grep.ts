import { z } from 'zod';
import { plural } from '../../../core/text.js';
import type { ToolOutput } from '../../../core/tools/output.js';
import { defineTool, type Tool, ToolError, toolOutput } from '../define.js';
import { refuseBinary } from './file-text.js';
import { aroundMatch, MATCH_CHARS, type Match } from './matches.js';
import { fitLines, joinNotes } from './page.js';
import { ripgrep } from './ripgrep.js';
import type { Entry, Root } from './root.js';

const PAGE_MATCHES = 50;
const DEADLINE_MS = 30_000;

interface Search {
  target: Entry;
  pattern: string;
  /** The first match to show, from 1. */
  offset: number;
}

interface Findings {
  /** From the offset on, and one more than a page if there is more. */
  matches: Match[];
  /** Counts those before the offset too. */
  seen: number;
  shortfall?: 'gap' | 'deadline';
}

const SHORTFALLS = {
  gap: 'Some files could not be read in full.',
  deadline: 'Timed out before the end: narrow the path.',
};

async function collect(
  root: Root,
  { target, pattern, offset }: Search,
  signal: AbortSignal,
  deadline: AbortSignal,
): Promise<Findings> {
  const findings: Findings = { matches: [], seen: 0 };
  let file: { path: string; entry: Entry | undefined } | undefined;
  try {
    for await (const match of ripgrep(root, target, pattern, AbortSignal.any([signal, deadline]))) {
      if (match === 'gap') {
        findings.shortfall = 'gap';
        continue;
      }
      if (file?.path !== match.path) file = { path: match.path, entry: await root.findIfAllowed(match.path, signal) };
      if (file.entry?.kind !== (target.kind === 'pdf' ? 'pdf' : 'text')) continue;
      if (++findings.seen >= offset) findings.matches.push(match);
      if (findings.matches.length > PAGE_MATCHES) break;
    }
  } catch (error) {
    if (signal.aborted || !deadline.aborted) throw error;
    findings.shortfall = 'deadline';
  }
  return findings;
}

function nothingFound({ seen, shortfall }: Findings, { target, offset }: Search): ToolOutput {
  if (shortfall === 'deadline') throw new ToolError('The search timed out with no match so far. Narrow the path.');
  if (seen > 0) throw new ToolError(`offset ${offset} is past the end: there are ${plural(seen, 'matching line')}.`);
  const note = joinNotes(
    'No matches.',
    target.kind === 'folder' && 'PDFs and files in .gitignore are searched only when given as path.',
    shortfall && SHORTFALLS[shortfall],
  );
  return { text: '', note, empty: true };
}

function present({ matches, shortfall }: Findings, offset: number, maxChars: number): ToolOutput {
  // Lines are narrowed only when there is too little room for even one.
  for (let width = MATCH_CHARS; width >= 10; width = Math.floor(width * 0.75)) {
    const shown = matches.slice(0, PAGE_MATCHES).map((match) => ({ ...match, ...aroundMatch(match, width) }));
    const lines = shown.map(({ path, line, content }) => `${path}:${line}:${content}`);
    const page = fitLines(lines, maxChars, (count) => {
      const cuts = shown.slice(0, count).flatMap(({ line, cutAt }) => (cutAt ? `offset=${line}, column=${cutAt}` : []));
      return joinNotes(
        count < matches.length && `More matches: grep with offset=${offset + count}.`,
        cuts.length > 0 && `Long lines are cut; read_file them at ${cuts.join('; ')}.`,
        shortfall && SHORTFALLS[shortfall],
      );
    });
    if (page) return { text: page.text, note: page.note, origin: { kind: 'matches' } };
  }
  throw new ToolError('There are matches, but too little room to show one. Make fewer calls at once.');
}

export function grepTool(root: Root, deadlineMs = DEADLINE_MS): Tool {
  return defineTool({
    name: 'grep',
    description:
      'Search file contents, giving up to 50 lines as PATH:LINE:text. Call it to find where something is defined, ' +
      'used or mentioned, before reading files.',
    schema: z.object({
      pattern: z.string().min(1).max(4000).describe('ripgrep regular expression; start with (?i) to ignore case'),
      path: z.string().optional().describe('File or folder; default the root'),
      offset: z.int().min(0).optional().describe('First match, from 1'),
    }),
    async run({ pattern, path = '.', offset }, { signal, maxChars }) {
      const target = await root.find(path, signal);
      refuseBinary(target);
      const search = { target, pattern, offset: offset || 1 };
      const findings = await collect(root, search, signal, AbortSignal.timeout(deadlineMs));
      return toolOutput(
        findings.matches.length > 0 ? present(findings, search.offset, maxChars) : nothingFound(findings, search),
      );
    },
  });
}
