import { plural } from '../../../core/text.js';
import type { Region, ToolOutput } from '../../../core/tools/output.js';
import { contentHash } from '../../../platform/content-hash.js';
import { ToolError } from '../define.js';
import { endsMidWord, MARKS_CHARS } from '../files/cut.js';
import { excerptAt } from '../files/excerpt.js';
import { openText } from '../files/file-text.js';
import { formatLine, hitsOrigin, ocrNote } from '../files/hits.js';
import { fileVersion } from '../files/inspect.js';
import { fitLines, joinNotes } from '../files/page.js';
import { explainingFaults, type Root } from '../files/root.js';
import type { Hit } from './protocol.js';
import { bestSnippet, type Line } from './snippet.js';

const SNIPPET_CHARS = 700;
/** Read on either side of a passage, to tell whether it starts or ends in mid-line. */
const MARGIN_CHARS = 4;
/** A document is converted again only if its text has been removed from the cache. */
const CONVERSION_WAIT_MS = 60_000;

export interface ReadHit extends Hit {
  lines: Line[];
  regions: Region[];
  hash?: string;
}

/** Passages are shown from the files, under the root's rules. Gives nothing for a file that is no longer as indexed. */
export async function readHit(root: Root, hit: Hit, signal: AbortSignal): Promise<ReadHit | undefined> {
  const file = await root.findIfAllowed(hit.path, signal);
  if (file?.path !== hit.path || fileVersion(file.stats) !== hit.version) return undefined;
  // The index, which workers share, counts its columns in the masked text.
  const willShow = (first: number, last: number) => last >= hit.line && first <= hit.line + hit.length + MARGIN_CHARS;
  const { chunks, regions } = await openText({ ...file, allowSecrets: false }, signal, CONVERSION_WAIT_MS, willShow);
  const behind = Math.min(MARGIN_CHARS, hit.column - 1);
  const start = { line: hit.line, column: hit.column - behind };
  const { text, startsMidWord } = await explainingFaults(hit.path, () =>
    excerptAt(chunks, start, behind + hit.length + MARGIN_CHARS),
  );
  const lines: Line[] = [];
  let left = behind + hit.length;
  for (const [index, content] of text.split('\n').entries()) {
    if (left <= 0) break;
    const above = lines.at(-1);
    lines.push({
      line: hit.line + index,
      text: content,
      startsMidWord: above ? endsMidWord(above.text) : startsMidWord,
      from: index ? 0 : behind,
      to: Math.min(left, content.length),
    });
    left -= content.length + 1;
  }
  return { ...hit, lines, regions, hash: await contentHash(file.absolute) };
}

export function presentHits(hits: ReadHit[], caveat: string | undefined, maxChars: number): ToolOutput {
  const share = (maxChars - (caveat?.length ?? 0) - maxChars / 20) / hits.length - MARKS_CHARS;
  const passages = hits.map(({ path, hash, regions, lines, line, words }) => {
    const label = `${path}:${line}:\n`.length;
    const snippet = bestSnippet(lines, words, Math.min(share, SNIPPET_CHARS + 4 * label), label);
    // A file of blank lines is found by its name.
    return (snippet.length > 0 ? snippet : [{ line, content: '' }]).map((shown) => ({ ...shown, path, hash, regions }));
  });
  // A blank line stands between passages.
  const blocks = passages.map((lines, index) => (index ? '\n' : '') + lines.map(formatLine).join('\n'));
  const page = fitLines(blocks, maxChars, (count) =>
    joinNotes(
      count < hits.length && `No room for ${plural(hits.length - count, 'more passage')}.`,
      ocrNote(passages.slice(0, count).flat(), maxChars / 10),
      caveat,
    ),
  );
  if (!page) throw new ToolError('There are matches, but too little room to show one. Make fewer calls at once.');
  return { text: page.text, note: page.note, origin: hitsOrigin(passages.slice(0, page.count).flat()) };
}
