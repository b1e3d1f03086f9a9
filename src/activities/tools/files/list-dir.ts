import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { z } from 'zod';
import { plural } from '../../../core/text.js';
import { defineTool, type Tool, ToolError, toolOutput } from '../define.js';
import { fitLines } from './page.js';
import { explainingFaults, type Root } from './root.js';

async function describe(root: Root, folder: string, name: string, signal: AbortSignal): Promise<string> {
  const path = posix.join(folder, name);
  const entry = await root.findIfAllowed(path, signal);
  const label = /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  if (!entry) return `${label} (not readable)`;
  const link = entry.path === path ? '' : ` -> ${entry.path}`;
  if (entry.kind === 'folder') return `${label}/${link}`;
  return `${label}${link} (${entry.kind === 'binary' ? 'binary, ' : ''}${plural(entry.stats.size, 'byte')})`;
}

export function listDirTool(root: Root): Tool {
  return defineTool({
    name: 'list_dir',
    description: "List a folder's files, with sizes, and its subfolders. Call it to get your bearings or find a path.",
    schema: z.object({
      path: z.string().optional().describe('Default the root'),
      offset: z.int().min(0).optional().describe('First entry, from 1'),
    }),
    async run({ path = '.', offset }, { signal, maxChars }) {
      const folder = await root.find(path, signal);
      if (folder.kind !== 'folder') throw new ToolError(`"${folder.path}" is a file. Call read_file to see it.`);
      const names = (await explainingFaults(folder.path, () => readdir(folder.absolute))).sort();
      if (names.length === 0) return toolOutput({ text: '', note: 'The folder is empty.', empty: true });
      const first = offset || 1;
      if (first > names.length) throw new ToolError(`offset ${first} is past the last entry, ${names.length}.`);

      const lines: string[] = [];
      let used = 0;
      for (const name of names.slice(first - 1)) {
        const line = await describe(root, folder.path, name, signal);
        lines.push(line);
        used += line.length + 1;
        if (used > maxChars) break;
      }
      const page = fitLines(lines, maxChars, (count) => {
        const last = first + count - 1;
        if (last === names.length) return undefined;
        return `Entries ${first}-${last} of ${names.length}. Continue with offset=${last + 1}.`;
      });
      if (!page) throw new ToolError(`Entry ${first} is too long to show. Continue with offset=${first + 1}.`);
      return toolOutput({ text: page.text, note: page.note });
    },
  });
}
