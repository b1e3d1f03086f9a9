import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { oneLine } from '../../../core/text.js';
import { convertBytes, type Format } from '../../documents/index.js';
import { MAX_TEXT_CHARS } from '../../documents/job.js';
import { ToolError } from '../define.js';
import { download } from './download.js';
import { admit, type Policy } from './policy.js';

export interface Page {
  /** After redirects. */
  url: string;
  fetchedAt: string;
  text: string;
  /** Of the text. */
  hash: string;
}

export type PageLoader = (url: URL, policy: Policy, signal: AbortSignal) => Promise<Page>;

const CACHE = { max: 500, maxSize: MAX_TEXT_CHARS + 1, ttl: 15 * 60_000 };
const ACCEPT = 'text/html, application/xhtml+xml, text/markdown, text/plain, application/pdf, */*;q=0.8';

const FORMATS: [RegExp, Format | 'unlabelled'][] = [
  [/^(text\/html|application\/xhtml\+xml)$/, 'html'],
  [/^application\/(x-)?pdf$/, 'pdf'],
  [/[/+]xml$/, 'xml'],
  [/^text\/|[/+](x-)?(json|ndjson|jsonl|javascript|yaml|toml|sh|sql|tex|bibtex)$/, 'text'],
  [/^$|\/(octet-stream|(x-|force-)?download)$/, 'unlabelled'],
];

function unreadable(what: string): ToolError {
  return new ToolError(`the content is ${what}. Only HTML, text, JSON, XML and PDF can be read`);
}

function declaredFormat(contentType: string): Format | 'unlabelled' {
  const type = contentType
    .replace(/[;,].*/, '')
    .trim()
    .toLowerCase();
  const format = FORMATS.find(([pattern]) => pattern.test(type))?.[1];
  if (!format) throw unreadable(oneLine(type, 100));
  return format;
}

/** File stores serve PDFs and source files with no useful type. */
function formatOf(contentType: string, bytes: Buffer): Format {
  const declared = declaredFormat(contentType);
  if (declared !== 'unlabelled') return declared;
  const start = bytes.toString('latin1', 0, 1024);
  if (start.startsWith('%PDF-')) return 'pdf';
  if (start.includes('\0')) throw unreadable(`binary data (${oneLine(contentType, 100) || 'no type given'})`);
  return /^\W*<(!doctype html|html)/i.test(start) ? 'html' : 'text';
}

/** Loads pages as text, through a cache that all the runs of a worker share. */
export function createPageLoader(): PageLoader {
  const cache = new LRUCache<string, { page: Page; hops: URL[] }>({
    ...CACHE,
    sizeCalculation: ({ page }) => page.text.length + 1,
  });

  return async (start, policy, signal) => {
    const cached = cache.get(start.href);
    if (cached) {
      // Another run, with other limits, may have fetched it.
      for (const hop of cached.hops) admit(policy, hop);
      return cached.page;
    }
    const { url, hops, contentType, bytes } = await download(start, {
      admit: (hop) => admit(policy, hop),
      checkType: declaredFormat,
      headers: { accept: ACCEPT },
      signal,
    });
    const fetchedAt = new Date().toISOString();
    const charset = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
    const { text } = await convertBytes(
      { format: formatOf(contentType, bytes), bytes, url: url.href, charset },
      signal,
    );
    const page = { url: url.href, fetchedAt, text, hash: createHash('sha256').update(text).digest('hex').slice(0, 16) };
    cache.set(start.href, { page, hops });
    // The model may go on with either URL.
    cache.set(url.href, { page, hops: [url] });
    return page;
  };
}
