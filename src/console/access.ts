// Who gets in: the addresses that the server answers to, and the token.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { closeSync } from 'node:fs';
import { isIP, type Socket } from 'node:net';
import { hostname as machineName } from 'node:os';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { canFindOwners, findOwner, openSocketTables } from '../platform/temporal/embedded/owners.js';
import { DoggedError } from '../schema/errors.js';
import { oneLine } from '../workflows/rules/text.js';
import { Refusal } from './errors.js';

const COOKIE_SECONDS = 30 * 86_400;
const HOST_HEADER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/;

export const isLoopback = (name: string) => /^(?:localhost|127(?:\.\d+){3}|::1)$/i.test(name);

/** The address of a reverse proxy. The console's paths start at the top, so it can have none of its own. */
export function parsePublicUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new DoggedError('usage', '--public-url must be an address with no path, such as https://dogged.example.com.');
}

/** A page from elsewhere can reach this server under a name of its own, or by posting to it. Both are refused. */
export function checkAddresses(listensOn: string, publicUrls: URL[]): MiddlewareHandler {
  const isExposed = !isLoopback(listensOn);
  const names = [...publicUrls.map((url) => url.hostname), ...(isExposed ? [listensOn, machineName()] : [])];
  const isOurs = (name: string) =>
    isLoopback(name) || (isExposed && isIP(name) > 0) || names.some((own) => own.toLowerCase() === name);
  const advice = 'Behind a proxy, give its address with --public-url.';

  return (c, next) => {
    const host = c.req.header('host')?.toLowerCase() ?? '';
    const [, address, name = address ?? ''] = HOST_HEADER.exec(host) ?? [];
    if (!isOurs(name) && !publicUrls.some((url) => url.host === host)) {
      throw new Refusal('forbidden', `This server does not answer to the host "${oneLine(host, 100)}". ${advice}`);
    }
    const origin = c.req.header('origin');
    const own = publicUrls.some((url) => url.host === host) ? [] : [`http://${host}`];
    if (origin !== undefined && ![...own, ...publicUrls.map((url) => url.origin)].includes(origin)) {
      throw new Refusal('forbidden', `Pages from "${oneLine(origin, 100)}" cannot use this server. ${advice}`);
    }
    return next();
  };
}

/** Whether a connection is known to come from another account on this machine. Root could read the token anyway. */
function strangerTest(): (socket: Socket) => Promise<boolean> {
  const canTell = canFindOwners();
  const owners = new WeakMap<Socket, number | undefined>();
  return async (socket) => {
    if (!socket.remoteAddress?.startsWith('127.') || !(await canTell)) return false;
    if (!owners.has(socket)) {
      const tables = openSocketTables();
      owners.set(socket, findOwner(socket, tables));
      for (const table of tables) closeSync(table);
    }
    return owners.get(socket) !== 0 && owners.get(socket) !== process.geteuid?.();
  };
}

export function tokenGuards(token: string, publicUrls: URL[]) {
  const digest = (text: string) => createHmac('sha256', token).update(text).digest();
  const equal = (given: string | undefined, wanted: string) =>
    given !== undefined && timingSafeEqual(digest(given), digest(wanted));
  // All ports of a host share its cookies, so servers with different tokens need different names.
  const cookieName = `dogged_${digest('name').toString('hex', 0, 4)}`;
  const cookie = digest('cookie').toString('base64url');

  /** Exchanges the token in a link for a cookie, and takes it out of the address. */
  const signIn: MiddlewareHandler = async (c, next) => {
    const { searchParams } = new URL(c.req.url);
    const given = searchParams.get('token');
    if (given === null) return next();
    if (equal(given.trim(), token)) {
      const host = c.req.header('x-forwarded-host') ?? c.req.header('host');
      const secure = publicUrls.some((url) => url.protocol === 'https:' && url.host === host);
      setCookie(c, cookieName, cookie, { httpOnly: true, sameSite: 'Strict', secure, maxAge: COOKIE_SECONDS });
    }
    searchParams.delete('token');
    return c.redirect(searchParams.size > 0 ? `/?${searchParams}` : '/', 303);
  };

  const isStranger = strangerTest();
  /** A browser gives the cookie to any server on this host, so another account may have it. A proxy is one by design. */
  const isSignedIn = async (c: Context) =>
    equal(getCookie(c, cookieName), cookie) && (publicUrls.length > 0 || !(await isStranger(c.env.incoming.socket)));

  const requireToken: MiddlewareHandler = async (c, next) => {
    const bearer = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    if (bearer === undefined ? await isSignedIn(c) : equal(bearer, token)) return next();
    c.header('WWW-Authenticate', 'Bearer');
    throw new Refusal(
      'unauthorized',
      'The token is missing or wrong. It is in the link that `dogged serve` printed, or in DOGGED_TOKEN.',
    );
  };

  return { signIn, requireToken };
}
