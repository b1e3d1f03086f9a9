import { STATUS_CODES } from 'node:http';
import { oneLine, plural } from '../../../core/text.js';
import { RetryableToolError, ToolError } from '../define.js';

const MAX_RETRY_AFTER_SECONDS = 60;

function secondsToWait(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const seconds = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

export function statusFailure(url: URL, status: number, retryAfter: string | null): Error {
  const message = `HTTP ${status} ${STATUS_CODES[status] ?? 'error'} from ${oneLine(url.href, 200)}`;
  if (status !== 408 && status !== 429 && status < 500) return new ToolError(message, { cause: status });
  const seconds = secondsToWait(retryAfter);
  if (seconds && seconds > MAX_RETRY_AFTER_SECONDS) {
    const wait = plural(Math.ceil(seconds), 'second');
    return new ToolError(`${message}. It asks for a wait of ${wait}, which is too long. Try another source`);
  }
  return new RetryableToolError(message, { afterMs: seconds && Math.ceil(seconds * 1000) });
}

/** `fetch` reports every fault as "fetch failed" or "terminated", and keeps the reason in `cause`. */
export function networkFailure(url: URL, error: unknown): Error {
  const reason = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  if (reason instanceof ToolError) return reason;
  const { code = '', message } = reason;
  if (code === 'ENOTFOUND') return new ToolError(`the host ${url.hostname} was not found`);
  const description = `could not fetch from ${url.host}: ${oneLine(message || code, 200)}`;
  const isFinal = /CERT|^ERR_SSL|^UNABLE_TO_|^Z_|^ERR__ERROR_FORMAT/.test(code) || message === 'bad port';
  return isFinal ? new ToolError(description) : new RetryableToolError(description, { cause: error });
}
