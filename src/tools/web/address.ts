import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
/** On a network with only IPv6, every IPv4 site is reached through this prefix. */
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

export type AddressKind = 'public' | 'loopback' | 'private' | 'link-local' | 'reserved';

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
