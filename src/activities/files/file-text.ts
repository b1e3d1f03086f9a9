import { plural } from '../../core/text.js';
import { ToolError } from '../tools/define.js';
import { textChunks } from './content.js';
import type { Entry } from './root.js';

/** Changes when the file does. */
export function versionOf({ path, stats }: Entry): string {
  return `${path} ${stats.size} ${stats.mtimeMs}`;
}

export function refuseBinary(file: Entry): void {
  if (file.kind !== 'binary') return;
  throw new ToolError(
    `"${file.path}" is a binary file of ${plural(file.stats.size, 'byte')}, not UTF-8 text or UTF-16 with a byte-order mark. Only hash can read it.`,
  );
}

export async function* fileText(file: Entry, signal: AbortSignal): AsyncGenerator<string> {
  refuseBinary(file);
  yield* textChunks(file.absolute, signal);
}
