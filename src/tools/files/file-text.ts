import { convertFile, isIllegible } from '../../documents/index.js';
import { ToolError } from '../../schema/errors.js';
import type { Region } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { maskChunks, type WillShow } from '../secrets/mask.js';
import { textChunks, withLineFeeds } from './content.js';
import { type Entry, reasonFor } from './root.js';

interface FileText {
  chunks: AsyncIterable<string>;
  regions: Region[];
}

/** Changes when the file does. */
export function versionOf({ path, stats }: Entry): string {
  return `${path} ${stats.size} ${stats.mtimeMs}`;
}

export function refuseBinary(file: Entry): void {
  if (file.kind !== 'binary') return;
  throw new ToolError(
    `"${file.path}" is a binary file of ${plural(file.stats.size, 'byte')}: not a known kind of document, UTF-8 text or UTF-16 with a byte-order mark. Only hash can read it.`,
  );
}

/** A text file, or a document's text in the cache, with line feeds and with its secrets masked. */
export function shownText(
  path: string,
  { allowSecrets }: Pick<Entry, 'allowSecrets'>,
  signal: AbortSignal,
  willShow?: WillShow,
) {
  const chunks = withLineFeeds(textChunks(path, signal));
  return allowSecrets ? chunks : maskChunks(chunks, willShow);
}

/** The lines that every tool shows for a file. A document is converted first, for at most `waitMs`. */
export async function openText(
  file: Entry,
  signal: AbortSignal,
  waitMs: number,
  willShow?: WillShow,
): Promise<FileText> {
  refuseBinary(file);
  if (file.kind === 'text') return { chunks: shownText(file.absolute, file, signal, willShow), regions: [] };
  const deadline = AbortSignal.timeout(waitMs);
  try {
    const { path, regions } = await convertFile(file.absolute, AbortSignal.any([signal, deadline]));
    return { chunks: shownText(path, file, signal, willShow), regions };
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.aborted) throw new ToolError(`"${file.path}" is still being converted to text. Ask again later.`);
    const reason = reasonFor(error, file.path).replace(/\.$/, '');
    const advice = isIllegible(reason) ? ' view_page can look at it.' : '';
    throw new ToolError(`"${file.path}" cannot be read: ${reason}.${advice}`);
  }
}
