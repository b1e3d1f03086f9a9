import { STATUS_CODES } from 'node:http';
import { causesOf } from '../../platform/causes.js';
import {
  causeOfFailedFetch,
  describeConnectionError,
  describeRoute,
  ProxyError,
} from '../../platform/network/errors.js';
import type { ProxyServer } from '../../platform/network/proxy.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { oneLine, plural } from '../../workflows/rules/text.js';

const MAX_RETRY_AFTER_SECONDS = 60;

function secondsToWait(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const seconds = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

const mayPass = (status: number) => status === 408 || status === 429 || status >= 500;

/** The error's `cause` is the status. */
export function statusFailure(
  url: URL,
  proxy: ProxyServer | undefined,
  status: number,
  retryAfter: string | null,
): Error {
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
