import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type Converted, convertBytes, documentFormat, type Format, isContainer } from '../../documents/index.js';
import { MAX_TEXT_CHARS } from '../../documents/job.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { maskSecrets } from '../secrets/mask.js';
import { download } from './download.js';
import type { AddressCheck } from './policy.js';

/** `unknown` is left to the name and the bytes, as is every Office type: servers call a CSV file Excel. */
const FORMATS: [RegExp, Format | 'unknown'][] = [
  [/^(text\/html|application\/xhtml\+xml)$/, 'html'],
  [/^application\/(x-)?pdf$/, 'pdf'],
  [/^(message\/rfc822|multipart\/related)$/, 'eml'],
  [/ipynb/, 'ipynb'],
  [/[/+]xml$/, 'xml'],
  [/^text\/|[/+](x-)?(json|ndjson|jsonl|javascript|yaml|toml|sh|sql|tex|bibtex)$/, 'text'],
  [/^image\//, 'image'],
  [/^$|^application\/|\/(octet-stream|(x-|force-)?download)$/, 'unknown'],
];

function unreadable(what: string): ToolError {
  return new ToolError(`the content is ${what}. Only pages, text, documents and pictures of text can be read`);
}

/** Throws for a type that is not worth downloading, such as a video. */
function declaredFormat(contentType: string): Format | 'unknown' {
  const type = contentType
    .replace(/[;,].*/, '')
    .trim()
    .toLowerCase();
  const format = FORMATS.find(([pattern]) => pattern.test(type))?.[1];
  if (!format) throw unreadable(oneLine(type, 100));
  return format;
}

/** File stores serve documents as plain text, or with no useful type. */
function actualFormat(contentType: string, name: string, bytes: Buffer): Format {
  const declared = declaredFormat(contentType);
  if (declared !== 'unknown' && declared !== 'text') return declared;
  const format = documentFormat(name, bytes);
  if (format && format !== 'html') return format;
  if (isContainer(bytes)) return 'container';
  if (declared === 'text') return declared;
  const start = bytes.toString('latin1', 0, 1024);
  if (/^(?!\xff\xfe|\xfe\xff).*\0/s.test(start)) {
    throw unreadable(`binary data (${oneLine(contentType, 100) || 'no type given'})`);
  }
  return /^\W*<(!doctype html|html)/i.test(start) ? 'html' : 'text';
}

export interface Page extends Converted {
  /** After redirects. */
  url: string;
  fetchedAt: string;
  /** Of the text. */
  hash: string;
}

/** `admit` is called for each address on the way, and throws to refuse it. */
type PageLoader = (url: URL, admit: (hop: URL) => AddressCheck, signal: AbortSignal) => Promise<Page>;

const CACHE = { max: 500, maxSize: MAX_TEXT_CHARS + 1, ttl: 15 * 60_000 };
const DOWNLOAD_SECONDS = 60;
const ACCEPT = 'text/html, application/xhtml+xml, text/markdown, text/plain, application/pdf, */*;q=0.8';

/** Loads pages as text, through a cache that all the runs of a worker share. */
export function createPageLoader(allowSecrets: boolean): PageLoader {
  const cache = new LRUCache<string, { page: Page; hops: URL[] }>({
    ...CACHE,
    sizeCalculation: ({ page }) => page.text.length + 1,
  });

  return async (start, admit, signal) => {
    const cached = cache.get(start.href);
    if (cached) {
      // Another run, with other limits, may have fetched it.
      for (const hop of cached.hops) admit(hop);
      return cached.page;
    }
    const deadline = AbortSignal.timeout(DOWNLOAD_SECONDS * 1000);
    const { url, hops, contentType, fileName, bytes } = await download(start, {
      admit,
      checkType: declaredFormat,
      headers: { accept: ACCEPT },
      signal: AbortSignal.any([signal, deadline]),
    }).catch((error) => {
      if (error !== deadline.reason) throw error;
      throw new RetryableToolError(`${start.host} did not send the page within ${DOWNLOAD_SECONDS} seconds`);
    });
    const fetchedAt = new Date().toISOString();
    const charset = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
    const name = fileName ?? url.pathname;
    const format = actualFormat(contentType, name, bytes);
    const { text: whole, regions } = await convertBytes({ format, bytes, name, url: url.href, charset }, signal);
    const text = allowSecrets ? whole : await maskSecrets(whole);
    const hash = createHash('sha256').update(text).digest('hex').slice(0, 16);
    const page = { url: url.href, fetchedAt, text, regions, hash };
    cache.set(start.href, { page, hops });
    // The model may go on with either URL.
    cache.set(url.href, { page, hops: [url] });
    return page;
  };
}
