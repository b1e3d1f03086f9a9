import type { Report } from '../core/run/report.js';

export const isWebAddress = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);

/** The same for all the spellings of one page's address. */
function pageKey(address: string): string {
  const { host, pathname, search } = new URL(address);
  return host.replace(/^www\./, '') + pathname.replace(/\/$/, '') + search;
}

/** Tells whether the run never opened an address. Without the list of its sources, that is not known of any. */
export function neverRead({ sources, citations }: Pick<Report, 'sources' | 'citations'>): (href: string) => boolean {
  if (!sources) return () => false;
  const addresses = [
    ...sources.flatMap(({ source, aliases = [] }) => [source, ...aliases]),
    ...citations.map(({ location }) => location ?? ''),
  ];
  const read = new Set(addresses.filter(isWebAddress).map(pageKey));
  return (href) => isWebAddress(href) && !read.has(pageKey(href));
}
