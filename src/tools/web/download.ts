import { lookup } from 'node:dns/promises';
import { STATUS_CODES } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher, Response } from 'undici';
import { causesOf } from '../../platform/causes.js';
import {
  causeOfFailedFetch,
  describeConnectionError,
  describeRoute,
  ProxyError,
} from '../../platform/network/errors.js';
import { bareHost, type ProxyServer, proxyFor } from '../../platform/network/proxy.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import type { AddressCheck } from './policy.js';

const MAX_RETRY_AFTER_SECONDS = 60;

function secondsToWait(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const seconds = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

const mayPass = (status: number) => status === 408 || status === 429 || status >= 500;

/** The error's `cause` is the status. */
function statusFailure(url: URL, proxy: ProxyServer | undefined, status: number, retryAfter: string | null): Error {
  // Without TLS, the answer may be the proxy's own.
  const source = describeRoute(oneLine(url.href, 200), url.protocol === 'http:' ? proxy : undefined);
  const message = `HTTP ${status} ${STATUS_CODES[status] ?? 'error'} from ${source}`;
  if (!mayPass(status)) return new ToolError(message, { cause: status });
  const seconds = secondsToWait(retryAfter);
  if (seconds && seconds > MAX_RETRY_AFTER_SECONDS) {
    const wait = plural(Math.ceil(seconds), 'second');
    return new ToolError(`${message}. It asks for a wait of ${wait}, which is too long. Try another source`, {
      cause: status,
    });
  }
  return new RetryableToolError(message, { afterMs: seconds && Math.ceil(seconds * 1000), cause: status });
}

export function networkFailure(url: URL, proxy: ProxyServer | undefined, error: unknown): Error {
  const reason = causeOfFailedFetch(error);
  if (reason instanceof ToolError) return reason;
  const { code, message } = causesOf(reason).at(-1) ?? {};
  if (code === 'ENOTFOUND' && !proxy) return new ToolError(`the host ${url.hostname} was not found`);
  const description = `could not fetch from ${describeConnectionError(url.host, proxy, reason)}`;
  const wasRefused = reason instanceof ProxyError && reason.status !== undefined && !mayPass(reason.status);
  const isFinal = /CERT|^ERR_SSL|^UNABLE_TO_|^Z_|^ERR__ERROR_FORMAT/.test(String(code)) || message === 'bad port';
  return isFinal || wasRefused ? new ToolError(description) : new RetryableToolError(description, { cause: error });
}

// What is left of the private-address rule when a proxy, and not this process, looks the name up and connects.

/** Behind a proxy, the resolver may never answer for a public name. */
const LOOK_UP_MS = 2000;
/** Names that only a private network can resolve: those with no dot, and the domains that are kept for that use. */
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|lan|corp|home|home\.arpa)$/;

/** Throws if a name is a local one, or has a refused address here. A name that is unknown here is left to the proxy. */
async function checkBeforeProxy(url: URL, check: AddressCheck): Promise<void> {
  const name = bareHost(url.hostname);
  if (isIP(name)) return check(name);
  if (LOCAL_NAME.test(name)) return check(undefined);
  const found = lookup(name, { all: true }).catch(() => []);
  for (const { address } of await Promise.race([found, sleep(LOOK_UP_MS, [], { ref: false })])) check(address);
}

const MAX_MEGABYTES = 25;
const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
export const USER_AGENT = 'Mozilla/5.0 (compatible; dogged research agent)';

interface DownloadOptions {
  /** Called before every request. Throws to refuse it. */
  admit(url: URL): AddressCheck;
  /** Called before the body is read. Throws to refuse it. */
  checkType?(contentType: string): void;
  headers: Record<string, string>;
  signal: AbortSignal;
}

interface Content {
  contentType: string;
  /** The name that the server suggests saving it under. */
  fileName?: string;
  bytes: Buffer;
}

interface Download extends Content {
  /** The final URL. */
  url: URL;
  /** Every URL that was requested, the final one included. */
  hops: URL[];
}

/** The socket gets the very addresses that were checked, so a name cannot change its answer in between. */
function checkedLookup(check: AddressCheck): LookupFunction {
  return (name, options, done) => {
    lookup(name, { ...options, all: true })
      .then((addresses) => {
        for (const { address } of addresses) check(address);
        return addresses;
      })
      .then(
        (addresses) => done(null, addresses),
        (error) => done(error, []),
      );
  };
}

export async function openDispatcher(
  url: URL,
  proxy: ProxyServer | undefined,
  check: AddressCheck,
): Promise<Dispatcher> {
  if (proxy) {
    await checkBeforeProxy(url, check);
    return (await import('../../platform/network/dispatcher.js')).proxyAgent(proxy);
  }
  const { Agent } = await import('undici');
  // With autoSelectFamily, the socket always asks for a list of addresses.
  return new Agent({ connect: { lookup: checkedLookup(check), autoSelectFamily: true } });
}

export async function readBody({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_MEGABYTES * 1e6) throw new ToolError(`the page is larger than the limit of ${MAX_MEGABYTES} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function redirectTarget(location: string, from: URL): URL {
  // Headers arrive as Latin-1, but servers write this one in UTF-8.
  const target = URL.parse(Buffer.from(location, 'latin1').toString(), from.href);
  if (!target) throw new ToolError(`${from.host} redirects to something that is not a URL`);
  target.hash = '';
  return target;
}

/** One request, on a connection of its own. Gives the content, or where it has moved. */
async function request(url: URL, options: DownloadOptions): Promise<Content | URL> {
  const { signal } = options;
  const check = options.admit(url);
  const proxy = proxyFor(url);
  const { fetch } = await import('undici');
  const dispatcher = await openDispatcher(url, proxy, check);
  try {
    const headers = { 'user-agent': USER_AGENT, ...options.headers };
    const response = await fetch(url, { dispatcher, signal, headers, redirect: 'manual' });
    const location = response.headers.get('location');
    if (REDIRECTS.has(response.status) && location) return redirectTarget(location, url);
    if (!response.ok) throw statusFailure(url, proxy, response.status, response.headers.get('retry-after'));
    const contentType = response.headers.get('content-type') ?? '';
    options.checkType?.(contentType);
    const fileName = /filename\*?="?([^";]+)/i.exec(response.headers.get('content-disposition') ?? '')?.[1];
    return { contentType, fileName, bytes: await readBody(response) };
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ToolError || error instanceof RetryableToolError ? error : networkFailure(url, proxy, error);
  } finally {
    await dispatcher.destroy();
  }
}

/** Downloads and decompresses a URL. Throws `ToolError`, `RetryableToolError`, or the signal's reason. */
export async function download(start: URL, options: DownloadOptions): Promise<Download> {
  const hops: URL[] = [];
  let url = start;
  while (hops.push(url) <= MAX_REDIRECTS + 1) {
    const answer = await request(url, options);
    if (!(answer instanceof URL)) return { ...answer, url, hops };
    url = answer;
  }
  throw new ToolError(`${start.host} redirects more than ${MAX_REDIRECTS} times`);
}
