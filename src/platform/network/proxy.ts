// Reads the proxy variables as curl does. No message repeats a value, which can hold a password.
import { BlockList, isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { DoggedError } from '../../schema/errors.js';

/** Without the brackets of an IPv6 address, or a final dot. */
export const bareHost = (host: string) => host.replace(/^\[|\]$|\.$/g, '').toLowerCase();

export const portOf = (url: URL) => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

/** `range` is an address, or a network such as 10.0.0.0/8. */
function inRange(range: string, address: string): boolean {
  const [network = '', bits] = range.replace(/[[\]]/g, '').split('/');
  if (isIP(network) !== isIP(address)) return false;
  const [family, width] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width)) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits ?? width), family);
  return list.check(address, family);
}

function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const [, pattern = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  const host = bareHost(url.hostname);
  if (isIP(host)) return inRange(pattern, host);
  const domain = bareHost(pattern.replace(/^\*?\./, ''));
  return host === domain || host.endsWith(`.${domain}`);
}

/** Whether a NO_PROXY list names a URL's host. As in curl, a name is not looked up to compare it with an address. */
export const isExempt = (list: string, url: URL) => list.split(/[\s,]+/).some((entry) => entry && covers(entry, url));

export interface ProxyServer {
  /** The variable that named it. */
  variable: string;
  protocol: 'http:' | 'https:' | 'socks5:';
  /** HOST:PORT. */
  address: string;
  login?: { username: string; password: string };
}

const PROTOCOLS: Record<string, ProxyServer['protocol']> = {
  'http:': 'http:',
  'https:': 'https:',
  'socks5:': 'socks5:',
  'socks5h:': 'socks5:',
};
const DEFAULT_PORTS = { 'http:': 1080, 'https:': 443, 'socks5:': 1080 };

/** The first that is set. The lower-case form of each comes first. */
function firstSet(env: NodeJS.ProcessEnv, ...names: string[]) {
  return names
    .flatMap((name) => [name.toLowerCase(), name])
    .map((variable) => ({ variable, value: env[variable]?.trim() ?? '' }))
    .find(({ value }) => value);
}

function parseProxy({ variable, value }: { variable: string; value: string }): ProxyServer {
  const [, scheme = 'http:', rest] = /^(?:([a-z\d]+:)\/\/)?(.*)$/is.exec(value) ?? [];
  const protocol = PROTOCOLS[scheme.toLowerCase()];
  // Under a scheme that it knows, URL would drop the port 80.
  const url = URL.parse(`proxy://${rest}`);
  // An @ after the host shows that a / or # in the password was taken for the host's end.
  if (!protocol || !url || !URL.canParse(`http://${url.host}`) || /@/.test(url.pathname + url.search + url.hash)) {
    throw new DoggedError(
      'usage',
      `${variable} must be an http, https or socks5 proxy, as in http://proxy.example.com:3128. ` +
        'Percent-encode the special characters of a user name or password.',
    );
  }
  const login = { username: percentDecode(url.username), password: percentDecode(url.password) };
  const address = `${url.hostname}:${url.port || DEFAULT_PORTS[protocol]}`;
  return { variable, protocol, address, ...((url.username || url.password) && { login }) };
}

/** The proxy that a URL is reached through, if any. Throws `DoggedError` if its variable is not valid. */
export function proxyFor(url: URL, env = process.env): ProxyServer | undefined {
  const setting = firstSet(env, url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY');
  return setting && !isExempt(firstSet(env, 'NO_PROXY')?.value ?? '', url) ? parseProxy(setting) : undefined;
}

/** Every proxy that a request may go through. Throws `DoggedError` for one that is not valid. */
export function proxiesInUse(env = process.env): ProxyServer[] {
  return ['https://any.invalid', 'http://any.invalid'].flatMap((url) => proxyFor(new URL(url), env) ?? []);
}

/** The variables themselves, for a program that makes its own requests. */
export function proxyVariables(env = process.env): Record<string, string> {
  const isOne = ([name, value]: [string, unknown]) => value && /^(https?|all|no)_proxy$/i.test(name);
  return Object.fromEntries(Object.entries(env).filter(isOne)) as Record<string, string>;
}

export function proxyHeaders({ login }: ProxyServer): Record<string, string> {
  if (!login) return {};
  return { 'proxy-authorization': `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}` };
}
