import { BlockList, isIP } from 'node:net';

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
