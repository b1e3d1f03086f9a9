// What is left of the private-address rule when a proxy, and not this process, looks the name up and connects.
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { bareHost } from '../../platform/network/no-proxy.js';
import type { AddressCheck } from './policy.js';

/** Behind a proxy, the resolver may never answer for a public name. */
const LOOK_UP_MS = 2000;
/** Names that only a private network can resolve: those with no dot, and the domains that are kept for that use. */
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|lan|corp|home|home\.arpa)$/;

/** Throws if a name is a local one, or has a refused address here. A name that is unknown here is left to the proxy. */
export async function checkBeforeProxy(url: URL, check: AddressCheck): Promise<void> {
  const name = bareHost(url.hostname);
  if (isIP(name)) return check(name);
  if (LOCAL_NAME.test(name)) return check(undefined);
  const found = lookup(name, { all: true }).catch(() => []);
  for (const { address } of await Promise.race([found, sleep(LOOK_UP_MS, [], { ref: false })])) check(address);
}
