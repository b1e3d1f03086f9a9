import { join, posix } from 'node:path';
import { plural } from '../../workflows/rules/text.js';
import type { Root } from './root.js';
import { hasSecretName } from './secrets.js';
import { nameSome } from './skipped.js';
import { listFiles } from './walk.js';

const MAX_FILES = 20_000;
const DEADLINE_MS = 2_000;
const MAX_TYPES = 12;
/** Whatever else follows a dot may be part of the name, as in `offer.acme`. */
const COMMON_TYPES = new Set(
  `pdf doc docx odt rtf txt md rst tex epub html htm xml eml msg mbox csv tsv xls xlsx ods parquet sqlite db sql json jsonl
  yaml yml toml log ppt pptx odp png jpg jpeg tif tiff svg zip ipynb js jsx ts tsx py rb go rs java kt swift c h cpp cs php
  sh css`.split(/\s+/),
);

function typeOf(path: string): string {
  const extension = posix.extname(path).toLowerCase();
  return COMMON_TYPES.has(extension.slice(1)) ? extension : 'other';
}

/** As in `.pdf (22)`, the commonest first. */
function tally(types: string[]): string[] {
  const counts = new Map<string, number>();
  for (const type of types) counts.set(type, (counts.get(type) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([type, count]) => `${type} (${count.toLocaleString('en-US')})`);
}

async function firstFiles(root: Root, signal: AbortSignal): Promise<{ files: string[]; isAll: boolean }> {
  const files: string[] = [];
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  try {
    for await (const paths of listFiles(root, await root.find('.', signal), AbortSignal.any([signal, deadline]))) {
      files.push(...paths.filter((path) => !hasSecretName(join(root.absolute, path))));
      if (files.length > MAX_FILES) return { files: files.slice(0, MAX_FILES), isAll: false };
    }
    return { files, isAll: true };
  } catch {
    // A run can do without an overview, and the tools will name the cause.
    signal.throwIfAborted();
    return { files, isAll: false };
  }
}

/** Counts what is under the root, for the system prompt. It names nothing, so that a run starts with nothing private. */
export async function describeRoot(root: Root, signal: AbortSignal): Promise<string> {
  const { files, isAll } = await firstFiles(root, signal);
  if (files.length === 0) return isAll ? 'The root holds no files to search.' : 'The root could not be listed.';
  const types = nameSome(tally(files.map(typeOf)), MAX_TYPES);
  const count = plural(files.length, 'file');
  if (!isAll) return `The root holds more than ${count}. Among the first: ${types}.`;
  const folders = new Set(files.map((path) => posix.dirname(path)));
  return `The root holds ${count} in ${plural(folders.size, 'folder')}: ${types}.`;
}
