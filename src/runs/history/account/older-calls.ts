// What the calls of earlier releases told only by their tool's name and arguments.
import { posix } from 'node:path';
import type { StepCall } from '../../../schema/report.js';
import type { ToolOutput } from '../../../schema/tool-output.js';
import type { ToolSpec } from '../../../workflows/rules/run/state.js';

export const OLDER_READERS: Pick<ToolSpec, 'name' | 'reads'>[] = [
  { name: 'read_file', reads: 'path' },
  { name: 'web_fetch', reads: 'url' },
];

export function upgradeOutput({ tool, args }: StepCall, output: ToolOutput): ToolOutput {
  const { tables, path, glob } = Object(args);
  if (tool === 'sql' && output.origin?.kind !== 'computed' && Array.isArray(tables)) {
    const files = tables
      .filter((table) => typeof table?.path === 'string')
      .map(({ path }) => ({ path: posix.normalize(path) }));
    return { ...output, origin: { kind: 'computed', tool, asked: '', files } };
  }
  const isEverywhere = !glob && posix.resolve('/', String(path ?? '')) === '/';
  return ['grep', 'search_files'].includes(tool) && isEverywhere ? { ...output, searched: '.' } : output;
}
