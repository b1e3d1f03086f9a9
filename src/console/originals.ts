// The files behind a run's quotes. Only those that it read are opened, and only through this server's own root.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { renderPage } from '../documents/index.js';
import { contentHash } from '../platform/content-hash.js';
import { findCells, quoteKey } from '../report/excerpt.js';
import { splitContext } from '../report/quotes.js';
import type { Citation } from '../schema/citation.js';
import { ToolError } from '../schema/errors.js';
import type { Original } from '../schema/original.js';
import type { Report } from '../schema/report.js';
import { openText, versionOf } from '../tools/files/file-text.js';
import { type Entry, pathWithin, Root } from '../tools/files/root.js';
import { countBreaks, MASK } from '../tools/secrets/mask.js';
import { placeIn } from '../workflows/rules/calls/origin.js';
import { oneLine } from '../workflows/rules/text.js';
import { Refusal } from './errors.js';
import type { Host } from './host.js';

const CONVERSION_MS = 50_000;
const FIRST_ROWS = 3;
const ROWS_AROUND = 50;
const PAGE_PIXELS = 1800;
/** A search for secrets is shared by all who ask, so it outlives any one request. */
const NEVER = new AbortController().signal;
const HOLDS_SECRET = 'holds what looks like a key, token or password, which the run was not shown';

interface Found {
  file: Entry;
  changed: boolean;
  citation?: Citation;
}

async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() as string;
    yield lines;
  }
  yield [rest];
}

/** The page of each secret in a file, or 0 where it has no pages. */
async function findSecretPages(file: Entry): Promise<Set<number>> {
  const pages = new Set<number>();
  if (file.allowSecrets || file.kind === 'binary') return pages;
  const { chunks, regions } = await openText(file, NEVER, CONVERSION_MS).catch((error) => {
    if (!/cannot be read: the \w+ holds no text/.test(error.message)) throw error;
    return { chunks: [], regions: [] };
  });
  let line = 1;
  for await (const chunk of chunks) {
    for (const [index, part] of chunk.split(MASK).entries()) {
      if (index > 0) pages.add(regions.findLast((region) => region.line <= line)?.page ?? 0);
      line += countBreaks(part);
    }
    if (pages.has(0)) break;
  }
  return pages;
}

/** It comes from the text that tools show, in which secrets are masked. */
async function readSheet(file: Entry, { sheet, row: wanted = 1 }: Citation, signal: AbortSignal) {
  const { chunks, regions } = await openText(file, signal, CONVERSION_MS);
  const rows: { row: number; cells: string[] }[] = [];
  let [line, next, lastRow] = [0, 0, 0];
  for await (const lines of linesOf(chunks)) {
    for (const text of lines) {
      line++;
      while ((regions[next]?.line ?? Infinity) <= line) next++;
      const region = regions[next - 1];
      const { row } = region && region.sheet === sheet ? placeIn(region, line) : {};
      if (row === undefined) continue;
      lastRow = row;
      if (rows.length >= FIRST_ROWS && Math.abs(row - wanted) > ROWS_AROUND) continue;
      const cells = findCells(text)?.map(({ from, to }) => text.slice(from, to).trim().replaceAll('\\|', '|'));
      rows.push({ row, cells: cells ?? [text] });
    }
  }
  if (rows.length === 0) throw new ToolError(`it has no sheet "${sheet}" with rows`);
  return { rows, lastRow };
}

async function drawPage({ file, citation }: Found, number: number, signal: AbortSignal): Promise<Original['page']> {
  const find = citation?.page === number && !citation.seen && !citation.inputs ? splitContext(citation) : undefined;
  const view = { page: number, find, maxSide: PAGE_PIXELS };
  const { type, bytes, width, height, pages, marks = [] } = await renderPage({ path: file.absolute }, view, signal);
  return { number, pages, width, height, marks, image: `data:${type};base64,${Buffer.from(bytes).toString('base64')}` };
}

function refuse(error: unknown): never {
  if (!(error instanceof ToolError)) throw error;
  // What follows the first sentence is advice for a model.
  const message = error.message.replace(/^(".*"[^"]*?\.) [^"]*$/s, '$1');
  throw new Refusal(
    /does not exist\.$/.test(message) ? 'not_found' : 'forbidden',
    message.replace(/does not exist\.$/, 'has been moved or removed since the run read it.'),
  );
}

export class Originals {
  private readonly secrets = new LRUCache<string, Set<number>, Entry>({
    max: 1000,
    fetchMethod: (_key, _stale, { context }) => findSecretPages(context),
  });

  constructor(private readonly host: Host) {}

  /** `key` names one of the file's quotes. */
  private async find(report: Report, path: string, key: string | undefined, signal: AbortSignal): Promise<Found> {
    const { root: folder, sources = [], survey } = report;
    const rows = survey?.rows ?? [];
    const cells = rows.flatMap(({ cells }) => Object.values(cells));
    const all = [report, ...cells].flatMap(({ citations }) => citations);
    const citations = all.filter(({ files }) => files?.some((file) => file.path === path));
    const wasRead =
      citations.length > 0 ||
      sources.some(({ kind, source }) => kind === 'file' && source === path) ||
      rows.some(
        ({ item, status }) =>
          /^(?:read|partial)$/.test(status) && (survey?.source.rows ? item.replace(/:\d+$/, '') : item) === path,
      );
    const name = `"${oneLine(path, 200)}"`;
    if (!wasRead || isAbsolute(path)) throw new Refusal('not_found', `This run read no file ${name}.`);
    const citation = citations.find((each) => quoteKey(each) === key);
    const hashes = (citation ? [citation] : citations).flatMap(({ files = [] }) =>
      files.flatMap((file) => (file.path === path && file.hash) || []),
    );

    const root = new Root(this.host.root, this.host.allowSecrets ?? false);
    const inRoot = folder && pathWithin(root.absolute, join(folder, path));
    if (!inRoot) {
      // The same file may be here under another folder's name.
      const copy = await root.findIfAllowed(path, signal);
      if (copy && hashes.includes((await contentHash(copy.absolute)) ?? ''))
        return { file: copy, changed: false, citation };
      if (!folder) throw new Refusal('not_found', `This run did not record the folder that ${name} is in.`);
      throw existsSync(folder)
        ? new Refusal(
            'forbidden',
            `${name} is in ${folder}, outside this server's root. Start \`dogged serve\` there to open it.`,
          )
        : new Refusal(
            'not_found',
            `${name} is on another machine, or its folder has moved: there is no ${folder} here.`,
          );
    }
    const file = await root.findFile(inRoot, signal).catch(refuse);
    if (file.path !== inRoot)
      throw new Refusal('forbidden', `${name} now leads to another file, which the run did not read.`);
    return { file, citation, changed: hashes.length > 0 && !hashes.includes((await contentHash(file.absolute)) ?? '') };
  }

  private secretPages(file: Entry): Promise<Set<number>> {
    return this.secrets.forceFetch(`${versionOf(file)} ${file.stats.ctimeMs}`, { context: file }).catch(refuse);
  }

  async show(
    report: Report,
    query: { path: string; quote?: string; page?: number },
    signal: AbortSignal,
  ): Promise<Original> {
    const found = await this.find(report, query.path, query.quote, signal);
    const { file, changed, citation } = found;
    const secrets = await this.secretPages(file);
    const original = {
      bytes: file.stats.size,
      changed,
      ...(secrets.size > 0 && { withheld: `The file ${HOLDS_SECRET}.` }),
    };
    const page = query.page ?? citation?.page ?? 1;
    try {
      if (citation?.sheet !== undefined && file.kind === 'document')
        return { ...original, sheet: await readSheet(file, citation, signal) };
      if (file.kind !== 'picture' && !/\.pdf$/i.test(file.path)) return original;
      if (secrets.has(page) || secrets.has(0)) throw new ToolError(`the page ${HOLDS_SECRET}`);
      return { ...original, page: await drawPage(found, page, signal) };
    } catch (error) {
      if (error instanceof ToolError) return { ...original, problem: error.message };
      throw error;
    }
  }

  /** The file, if all of it may be handed out. */
  async release(report: Report, path: string, signal: AbortSignal): Promise<Entry> {
    const { file } = await this.find(report, path, undefined, signal);
    if ((await this.secretPages(file)).size > 0)
      throw new Refusal('forbidden', `"${oneLine(path, 200)}" ${HOLDS_SECRET}.`);
    return file;
  }
}
