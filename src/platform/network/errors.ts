import { STATUS_CODES } from 'node:http';
import { oneLine, printable } from '../../workflows/rules/text.js';
import type { ProxyServer } from './proxy.js';

/** A request that got no response. It is a TypeError, as `fetch`'s own are. */
export class ConnectionError extends TypeError {
  override readonly name = 'ConnectionError';
}

/** A failure on the way through a proxy, before any of the request was written. */
export class ProxyError extends Error {
  override readonly name = 'ProxyError';
  /** What the proxy answered, if it did. */
  readonly status?: number;

  constructor(reason: number | Error) {
    super(typeof reason === 'number' ? refusal(reason) : reasonOf(reason));
    if (typeof reason === 'number') this.status = reason;
    else this.cause = reason;
  }
}

function refusal(status: number): string {
  const advice = status === 407 ? '. Check the user name and password in its URL' : '';
  return `the proxy answered ${status} ${STATUS_CODES[status] ?? 'error'}${advice}`;
}

function reasonOf(error: unknown): string {
  const { name, message, code, cause, errors, reason } = Object(error);
  if (cause && name !== 'ProxyError') return reasonOf(cause);
  // A host with several addresses fails with one error for each, and no message. OpenSSL's is mostly its own codes.
  const text = errors?.[0] ? reasonOf(errors[0]) : typeof reason === 'string' ? `SSL: ${reason}` : message;
  return oneLine(printable(String(text || code || 'no cause given')), 200);
}

/** `fetch` keeps the reason for "fetch failed" in `cause`. undici tells two failures at a proxy only by their words. */
export function causeOfFailedFetch(error: unknown): Error {
  const cause: Error = Object(error).cause ?? error;
  if (/^Proxy Authentication Required/.test(cause.message)) return new ProxyError(407);
  return /^SOCKS5 /.test(cause.message) ? new ProxyError(cause) : cause;
}

/** A host, and the proxy on the way to it. Never the proxy's login. */
export function describeRoute(host: string, proxy: ProxyServer | undefined): string {
  return proxy ? `${host} through the proxy ${proxy.address} (${proxy.variable})` : host;
}

/** As in "api.example.com through the proxy proxy.corp:3128 (HTTPS_PROXY): the proxy answered 403 Forbidden". */
export function describeConnectionError(host: string, proxy: ProxyServer | undefined, error: unknown): string {
  return `${describeRoute(host, proxy)}: ${reasonOf(error)}`;
}
