import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { NEEDS_SCRIPTS, SCRIPTS_NOT_RUN } from '../../documents/html/shell.js';
import { type Converted, convertBytes, documentFormat, type Format, isContainer } from '../../documents/index.js';
import { MAX_TEXT_CHARS } from '../../documents/job.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { maskSecrets } from '../secrets/mask.js';
import type { Renderer, Visit } from './browser/render.js';
import { download } from './download.js';
import { admit } from './policy.js';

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

const CACHE = { max: 500, maxSize: MAX_TEXT_CHARS + 1, ttl: 15 * 60_000 };
const DOWNLOAD_SECONDS = 60;
const ACCEPT = 'text/html, application/xhtml+xml, text/markdown, text/plain, application/pdf, */*;q=0.8';

export async function fetchBytes(start: URL, { policy, announce, signal }: Visit) {
  const deadline = AbortSignal.timeout(DOWNLOAD_SECONDS * 1000);
  const { url, hops, contentType, fileName, bytes } = await download(start, {
    admit(hop) {
      const check = admit(policy, hop);
      announce(hop);
      return check;
    },
    checkType: declaredFormat,
    headers: { accept: ACCEPT },
    signal: AbortSignal.any([signal, deadline]),
  }).catch((error) => {
    if (error !== deadline.reason) throw error;
    throw new RetryableToolError(`${start.host} did not send the page within ${DOWNLOAD_SECONDS} seconds`);
  });
  const charset = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
  const name = fileName ?? url.pathname;
  const format = actualFormat(contentType, name, bytes);
  return { url, hops, input: { format, bytes, name, url: url.href, charset } };
}

/** Gives no content for a shell. */
async function fetchPlainly(start: URL, visit: Visit) {
  const { url, hops, input } = await fetchBytes(start, visit);
  const content = await convertBytes(input, visit.signal).catch((error) => {
    if (error.message !== NEEDS_SCRIPTS) throw error;
    return undefined;
  });
  return { url, hops, content };
}

/** Loads pages as text, through a cache that all the runs of a worker share. */
export function createPageLoader(allowSecrets: boolean, render: Renderer) {
  const cache = new LRUCache<string, { page: Page; hops: URL[] }>({
    ...CACHE,
    sizeCalculation: ({ page }) => page.text.length + 1,
  });

  async function toPage(url: string, { text: whole, regions }: Converted): Promise<Page> {
    const text = allowSecrets ? whole : await maskSecrets(whole);
    const hash = createHash('sha256').update(text).digest('hex').slice(0, 16);
    return { url, fetchedAt: new Date().toISOString(), text, regions, hash };
  }

  return async (asked: URL, visit: Visit): Promise<Page> => {
    const start = new URL(asked.href.replace(/#.*/, ''));
    // What scripts show depends on the fragment, and on the domains that they could reach.
    const scriptedKey = (href: string) => `${href} ${visit.policy.domains}`;
    const cached = cache.get(start.href) ?? cache.get(scriptedKey(asked.href));
    if (cached) {
      // Another run, with other limits, may have fetched it.
      for (const hop of cached.hops) {
        admit(visit.policy, hop);
        visit.announce(hop);
      }
      return cached.page;
    }
    const { url, hops, content } = await fetchPlainly(start, visit);
    if (content && !content.text.endsWith(SCRIPTS_NOT_RUN)) {
      const page = await toPage(url.href, content);
      // The model may go on with either URL.
      cache.set(start.href, { page, hops }).set(url.href, { page, hops: [url] });
      return page;
    }
    const shown = await render(new URL(url.href + asked.hash), visit);
    if ('problem' in shown) {
      if (!content) throw new ToolError(`${NEEDS_SCRIPTS}, and ${shown.problem}`);
      return toPage(url.href, { ...content, text: `${content.text.slice(0, -1)}, as ${shown.problem}]` });
    }
    const page = await toPage(shown.url, shown);
    cache.set(scriptedKey(asked.href), { page, hops }).set(scriptedKey(page.url), { page, hops: [url] });
    return page;
  };
}
