import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { head, oneLine, plural } from '../../workflows/rules/text.js';
import { type BuiltInContext, defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { unseenFigures } from '../files/skipped.js';
import { openRenderer, type Visit } from './browser/render.js';
import { FOCUS_USE, readFocused } from './focus.js';
import { createPageLoader } from './pages.js';
import { readFrom } from './paging.js';
import { narrow, type Policy } from './policy.js';

/** No longer name resolves. */
const MAX_HOST_CHARS = 260;

const schema = z.object({
  url: z.string().trim().min(1).max(8_000),
  offset: z.int().min(0).default(0).describe('Character to start from'),
  focus: z.string().trim().max(1_000).optional().describe('What you are looking for in a long page'),
});

function parseUrl(text: string): URL {
  const startsWithHost = /^[\p{L}\d-]+((\.[\p{L}\d-]+)+(:\d+)?|:\d+)([/?#]|$)/u.test(text);
  const url = URL.parse(startsWithHost ? `https://${text}` : text);
  if (!url)
    throw new ToolError(`"${oneLine(text, 100)}" is not a URL. Give a whole one, such as https://example.com/a`);
  return url;
}

/** How a person or a search engine may have written the address that this text asks for. */
function spellings(text: string, url: URL): string[] {
  const [href, origin] = [url.href.replace(/#.*/, ''), url.origin];
  const whole = [text.replace(/#.*/s, ''), href, ...(href === `${origin}/` ? [origin] : [])];
  return [...new Set(whole.flatMap((address) => [address, address.replace(/^https:\/\//, '')]))];
}

/** Where a fetch of this text starts, and the rules of the worker and the run that it must keep. */
export function planVisit(url: string, policy: Policy, context: BuiltInContext): { start: URL; visit: Visit } {
  const [start, limits] = [parseUrl(url), narrow(policy, context.domains)];
  // A redirect or a script can pass the address's text on, so each host counts. No other argument goes to them.
  const announce = (hop: URL) => {
    // Nobody has vouched for a fragment, which only a script gets to see.
    const addresses = hop.hash ? [] : spellings(url, start);
    if (!limits.domains) context.beforeSending?.({ to: head(hop.host, MAX_HOST_CHARS), addresses });
  };
  return { start, visit: { policy: limits, announce, signal: context.signal } };
}

export function webFetch(policy: Policy, allowSecrets: boolean, browser?: string): Tool {
  const load = createPageLoader(allowSecrets, openRenderer(browser));
  return defineBuiltInTool(
    {
      name: 'web_fetch',
      description:
        'Reads a URL: a web page, PDF, Office document, picture of text, JSON or text. Call it to read a source before you rely on it. ' +
        'A long page comes in parts: go on with offset, or set focus to get only the passages on a topic.',
      schema,
      reads: 'url',
      // Most of it is for the OCR of a scan.
      timeoutMs: 300_000,
      async run({ url, offset, focus }, context) {
        const { start, visit } = planVisit(url, policy, context);
        const page = await load(start, visit);
        const total = page.text.length;
        if (offset && offset >= total) {
          throw new ToolError(`offset ${offset} is past the end: the page has ${plural(total, 'character')}`);
        }
        const from = head(page.text, offset).length;
        const plain = readFrom(page, from, context.maxChars, total ? '' : 'The page is empty.');
        const { regions, ...output } =
          focus && plain.span.to < total ? await readFocused(page, from, focus, context) : plain;
        const origin = {
          kind: 'page',
          url: page.url,
          fetchedAt: page.fetchedAt,
          hash: page.hash,
          ...(regions.length > 0 && { regions }),
        } as const;
        // A web page's photographs are seldom what it is read for.
        const unread = regions.some(({ page }) => page) ? unseenFigures(page.url, output.text, regions) : undefined;
        return toolOutput({ ...output, origin, unread, empty: !total });
      },
    },
    FOCUS_USE,
  );
}
