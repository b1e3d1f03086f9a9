import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type Converted, convertBytes } from '../../documents/index.js';
import { MAX_TEXT_CHARS } from '../../documents/job.js';
import { RetryableToolError } from '../../schema/errors.js';
import { maskSecrets } from '../secrets/mask.js';
import { actualFormat, declaredFormat } from './content-type.js';
import { download } from './download.js';
import type { AddressCheck } from './policy.js';

export interface Page extends Converted {
  /** After redirects. */
  url: string;
  fetchedAt: string;
  /** Of the text. */
  hash: string;
}

/** `admit` is called for each address on the way, and throws to refuse it. */
export type PageLoader = (url: URL, admit: (hop: URL) => AddressCheck, signal: AbortSignal) => Promise<Page>;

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
