import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { nameOf, parseDomain, parseHost } from '../../platform/network/hosts.js';
import { portOf } from '../../platform/network/proxy.js';
import { DoggedError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
/** On a network with only IPv6, every IPv4 site is reached through this prefix. */
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

type AddressKind = 'public' | 'loopback' | 'private' | 'link-local' | 'reserved';

const KINDS: Record<string, AddressKind> = {
  unicast: 'public',
  loopback: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
  linkLocal: 'link-local',
};

/** Classifies an IP address. An IPv4 address that is wrapped in an IPv6 one counts as itself. */
export function addressKind(text: string): AddressKind {
  let address = ipaddr.process(text);
  if (address instanceof ipaddr.IPv6 && address.match(NAT64))
    address = new ipaddr.IPv4(address.toByteArray().slice(12));
  const kind = KINDS[address.range()] ?? 'reserved';
  return kind === 'public' && address instanceof ipaddr.IPv6 && !address.match(GLOBAL_IPV6) ? 'reserved' : kind;
}

/** What may be fetched. Names are canonical: lower case, punycode, no final dot. */
export interface Policy {
  /** These may have any address. Without a port, on every port. */
  hosts: { name: string; port?: number }[];
  /** Only these and their subdomains. Absent, any domain; empty, none. */
  domains?: string[];
}

/** Throws `ToolError` unless a URL may be connected to at this address. No address stands for a local name. */
export type AddressCheck = (address: string | undefined) => void;

const covers = (domain: string, name: string) => name === domain || name.endsWith(`.${domain}`);

export function createPolicy(allowHosts: string[] = [], allowDomains: string[] = []): Policy {
  const hosts = allowHosts.map((entry) => {
    const host = parseHost(entry);
    if (!host)
      throw new DoggedError(
        'usage',
        `The allowed host "${entry}" is not valid: give HOST[:PORT], such as localhost:8080.`,
      );
    return host;
  });
  return narrow({ hosts }, allowDomains);
}

/** Allows only what both the policy and the list allow. An empty list changes nothing. */
export function narrow(policy: Policy, allowDomains: string[] = []): Policy {
  if (!allowDomains.length) return policy;
  const asked = allowDomains.map(parseDomain);
  const given = policy.domains ?? asked;
  const within = (names: string[], domains: string[]) =>
    names.filter((name) => domains.some((domain) => covers(domain, name)));
  return { ...policy, domains: [...new Set([...within(asked, given), ...within(given, asked)])] };
}

export function isWebUrl(url: URL): boolean {
  return url.protocol === 'http:' || url.protocol === 'https:';
}

export function allowsDomain({ domains }: Policy, url: URL): boolean {
  return domains?.some((domain) => covers(domain, nameOf(url))) ?? true;
}

export function describeDomains({ domains = [] }: Policy): string {
  return oneLine(domains.join(', '), 300) || "none, as the run's and the worker's lists do not overlap";
}

/** Whether the user has allowed a URL's host, whatever its address. */
function allowsHost({ hosts }: Policy, url: URL): boolean {
  return hosts.some(({ name, port = portOf(url) }) => name === nameOf(url) && port === portOf(url));
}

/** Throws `ToolError` for a URL that may not be fetched. Returns the check for the addresses that its name has. */
export function admit(policy: Policy, url: URL): AddressCheck {
  if (!isWebUrl(url)) throw new ToolError(`only http and https URLs can be fetched, not ${url.protocol}`);
  if (url.username || url.password) throw new ToolError('a URL with a user name or password cannot be fetched');
  const [name, port] = [nameOf(url), portOf(url)];
  if (!allowsDomain(policy, url)) {
    throw new ToolError(`${name} is refused: it is outside the allowed domains (${describeDomains(policy)})`);
  }
  if (allowsHost(policy, url)) return () => {};

  const check: AddressCheck = (address) => {
    const kind = address === undefined ? 'local' : addressKind(address);
    if (kind === 'public') return;
    throw new ToolError(
      `${name} is refused: its address is ${kind}. The user can allow it with --allow-host ${name}:${port}`,
    );
  };
  // An address is never looked up, so it is checked here. URL has already reduced its spellings to one.
  const literal = name.replace(/^\[|\]$/g, '');
  if (isIP(literal)) check(literal);
  return check;
}

/** `admit`, for a request that a page makes. A public page could otherwise read the user's intranet, and send it on. */
export function admitForPage(policy: Policy, page: URL, url: URL): AddressCheck {
  if (allowsHost(policy, page) || !allowsHost(policy, url)) return admit(policy, url);
  throw new ToolError(`${url.host} is refused: only a page from an --allow-host may use one`);
}
