import type { Report } from '../schema/report.js';
import { webAddressesIn } from '../workflows/rules/addresses.js';

export const isWebAddress = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);

export type Linkable = Partial<Pick<Report, 'question' | 'followUps' | 'told' | 'citations' | 'sources'>> & {
  links?: string[];
};

/** Tells whether a source or the user gave exactly this address. Any other could carry private text to whoever serves it. */
export function wasGiven(report: Linkable): (href: string) => boolean {
  const { question = '', followUps = [], told = [], citations = [], sources = [], links = [] } = report;
  const said = [question, ...followUps, ...told.flatMap(({ by, text }) => (by === 'user' ? text : []))];
  const addresses = [
    ...links,
    ...said.flatMap(webAddressesIn),
    ...sources.flatMap(({ kind, source, aliases = [] }) => (kind === 'page' ? [source, ...aliases] : [])),
    ...citations.map(({ location }) => location ?? ''),
  ];
  const given = new Set(addresses.filter(isWebAddress).map((address) => new URL(address).href));
  return (href) => isWebAddress(href) && given.has(new URL(href).href);
}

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
