import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, type Tool, toolOutput } from '../define.js';
import { fitLines, joinNotes } from './page.js';
import { type Entry, explainingFaults, type Root } from './root.js';
import { noteRoom, type Skip, skippedNote } from './skipped.js';
import { globMatcher, walk } from './walk.js';

async function describe(root: Root, folder: string, name: string, signal: AbortSignal): Promise<string> {
  const path = posix.join(folder, name);
  const entry = await root.findIfAllowed(path, signal);
  const label = /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  if (!entry) return `${label} (not readable)`;
  const link = entry.path === path ? '' : ` -> ${entry.path}`;
  if (entry.kind === 'folder') return `${label}/${link}`;
  return `${label}${link} (${entry.kind === 'binary' ? 'binary, ' : ''}${plural(entry.stats.size, 'byte')})`;
}

interface Listing {
  /** The folder that the names start from. */
  base: string;
  names: string[];
  /** Folders that were not looked into. */
  skipped: Skip[];
}

async function listFolder(folder: Entry): Promise<Listing> {
  const names = await explainingFaults(folder.path, () => readdir(folder.absolute));
  return { base: folder.path, names: names.sort(), skipped: [] };
}

/** Names are whole paths from the root, ready to be given to another tool. */
async function listMatches(root: Root, folder: Entry, glob: string, signal: AbortSignal): Promise<Listing> {
  const matches = await globMatcher(glob, folder.path);
  const { files, folders, skipped } = await walk(root, folder, signal);
  const paths = new Set([...files, ...folders, ...skipped.map(({ path }) => path.replace(/\/$/, ''))]);
  paths.delete(folder.path);
  return {
    base: '.',
    names: [...paths].filter(matches).sort(),
    skipped: skipped.filter(({ path }) => path.endsWith('/')),
  };
}

export function listDirTool(root: Root): Tool {
  return defineTool({
    name: 'list_dir',
    usesRoot: true,
    description:
      "List a folder's files, with sizes, and its subfolders, or with a glob every match below it. " +
      'Call it to get your bearings or find a path.',
    schema: z.object({
      path: z.string().optional().describe('Default the root'),
      glob: z.string().max(1000).optional().describe('Such as *.pdf, *budget* or src/**/*.{ts,js}'),
      offset: z.int().min(0).optional().describe('First entry, from 1'),
    }),
    async run({ path = '.', glob, offset }, { signal, maxChars }) {
      const folder = await root.find(path, signal);
      if (folder.kind !== 'folder') throw new ToolError(`"${folder.path}" is a file. Call read_file to see it.`);
      const { base, names, skipped } = glob ? await listMatches(root, folder, glob, signal) : await listFolder(folder);
      const caveat = skippedNote(skipped, noteRoom(maxChars), 'Not listed');
      if (names.length === 0) {
        const note = glob ? joinNotes('Nothing matches the glob.', caveat) : 'The folder is empty.';
        return toolOutput({ text: '', note, empty: true });
      }
      const first = offset || 1;
      if (first > names.length) throw new ToolError(`offset ${first} is past the last entry, ${names.length}.`);

      const lines: string[] = [];
      let used = 0;
      for (const name of names.slice(first - 1)) {
        const line = await describe(root, base, name, signal);
        lines.push(line);
        used += line.length + 1;
        if (used > maxChars) break;
      }
      const page = fitLines(lines, maxChars, (count) => {
        const last = first + count - 1;
        if (last === names.length) return caveat;
        return joinNotes(`Entries ${first}-${last} of ${names.length}. Continue with offset=${last + 1}.`, caveat);
      });
      if (!page) throw new ToolError(`Entry ${first} is too long to show. Continue with offset=${first + 1}.`);
      return toolOutput({ text: page.text, note: page.note });
    },
  });
}
