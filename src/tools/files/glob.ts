import { ToolError } from '../../schema/errors.js';

/**
 * Tests paths from the root. A glob without `/` matches names at any depth. One with `/` may start at `folder` or at
 * the root. `!` before it inverts it. Case is ignored, since `*.pdf` is meant to find `SCAN.PDF`.
 */
export async function globMatcher(glob: string, folder: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const inverted = /^!(?!\()/.test(glob);
  const wanted = glob
    .normalize()
    .slice(Number(inverted))
    .replace(/^\.?\//, '')
    .replace(/\/$/, '/**')
    // Parentheses are common in file names, and picomatch would take them for a group.
    .replace(/(?<![\\!@*+?])\(([^()|]*)\)/g, '\\($1\\)');
  if (!wanted) throw new ToolError('The glob is empty. Give one such as "*.pdf" or "src/**/*.ts".');
  const matches = picomatch(wanted.includes('/') ? wanted : `**/${wanted}`, { dot: true, nocase: true });
  const start = folder === '.' ? 0 : folder.length + 1;
  const test = (path: string) => path !== '' && matches(path.normalize());
  return (path) => inverted !== (test(path) || (start > 0 && test(path.slice(start))));
}
