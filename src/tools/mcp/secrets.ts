import { proxyVariables } from '../../platform/network/proxy.js';
import type { McpServer } from './config.js';

/** A shorter value, such as a port or a flag, would turn up in other words. */
const SHORTEST_SECRET = 8;

export function configuredSecrets(server: McpServer): string[] {
  return Object.values(('url' in server ? server.headers : server.env) ?? {}).flatMap((value) => value.split(/\s/));
}

/** USER:PASSWORD, as the variables that a stdio server is given spell it. */
export function proxyLogins(): string[] {
  return Object.values(proxyVariables()).flatMap((value) => /^(?:\w+:\/\/)?(.+)@/.exec(value)?.[1] ?? []);
}

export function hideSecrets(text: string, secrets: Iterable<string>): string {
  const long = [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET);
  return long.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
