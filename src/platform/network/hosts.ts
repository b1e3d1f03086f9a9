// Hosts and domains as users type them. A name comes out canonical: lower case, punycode, no final dot.
import { isIPv6 } from 'node:net';
import { DoggedError } from '../../schema/errors.js';
import { portOf } from './proxy.js';

export const nameOf = (url: URL) => url.hostname.replace(/\.$/, '');

/** Reads HOST[:PORT], also as pasted from an address bar. */
export function parseHost(entry: string): { name: string; port?: number } | undefined {
  const bare = entry.trim().replace(/^https?:\/\/|\/$/gi, '');
  const authority = isIPv6(bare) ? `[${bare}]` : bare;
  const url = /[\s/\\?#@]/.test(authority) ? null : URL.parse(`http://${authority}`);
  if (!url || !/^(\[.+\]|[\w-]+(\.[\w-]+)*)$/.test(nameOf(url))) return undefined;
  return { name: nameOf(url), port: /:\d+$/.test(authority) ? portOf(url) : undefined };
}

export function parseDomain(entry: string): string {
  const host = parseHost(entry.trim().replace(/^\*?\./, ''));
  if (host && host.port === undefined) return host.name;
  throw new DoggedError('usage', `The allowed domain "${entry}" is not valid: give a name alone, such as example.com.`);
}
