import type { APIError } from '@anthropic-ai/sdk';
import type { BlockedReason } from '../../core/run/protocol.js';
import { causesOf, messageOf, wasNeverSent } from '../causes.js';

/** What a failed request means for the run. Only `lost` can have been billed. */
export type Fault = { detail: string } & (
  | { kind: 'passing'; afterMs?: number }
  | { kind: 'lost' }
  | { kind: 'overflow'; window?: number }
  | { kind: 'blocked'; reason: BlockedReason }
  | { kind: 'rejected' }
);

const LONGEST_WAIT_MS = 3_600_000;

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const candidates = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const ms = candidates.find(Number.isFinite);
  return ms !== undefined && ms > 0 ? Math.min(Math.ceil(ms), LONGEST_WAIT_MS) : undefined;
}

function blockedReason({ status, errorCode }: Partial<APIError>, message: string): BlockedReason | undefined {
  if (errorCode?.endsWith('spend_limit_reached')) return 'spend_limit';
  if (status === 400 && /You have reached your specified/i.test(message)) return 'spend_limit';
  if (status === 402 || (status === 400 && /credit balance/i.test(message))) return 'credit';
  if (status === 401) return 'credentials';
  return status === 403 ? 'permission' : undefined;
}

const BLOCKED: Record<BlockedReason, string> = {
  credentials: 'The API key was rejected',
  credit: 'The account is out of credit',
  spend_limit: 'The account has reached its spend limit',
  permission: 'The API key is not allowed to do this',
};

function ofStatus(error: Partial<APIError>, status: number): Fault {
  const message = error.apiMessage ?? messageOf(error);
  const reason = blockedReason(error, message);
  if (reason) return { kind: 'blocked', reason, detail: `${BLOCKED[reason]} (${status}: ${message}).` };
  const detail = `The API answered ${status}: ${message}`;
  if (
    status === 413 ||
    (status === 400 && /prompt is too long|maximum context length|context (size|window)/i.test(message))
  ) {
    const maximum = /(\d+) maximum|maximum context length is (\d+)/.exec(message);
    return { kind: 'overflow', detail, window: maximum ? Number(maximum[1] ?? maximum[2]) : undefined };
  }
  // Starting afresh from a summary mends a broken signature too, and the window is not at fault.
  if (status === 400 && message.includes('bound to a different conversation')) {
    return { kind: 'overflow', detail, window: Number.MAX_SAFE_INTEGER };
  }
  const advice = error.headers?.get('x-should-retry');
  const mayPass = advice ? advice === 'true' : [408, 409, 429].includes(status) || status >= 500;
  return mayPass ? { kind: 'passing', detail, afterMs: retryAfterMs(error.headers) } : { kind: 'rejected', detail };
}

/** `progress` is how far the request got: to response headers, or on to the start of a message. */
export function classify(error: unknown, progress: 'none' | 'connected' | 'started'): Fault {
  const api = Object(error) as Partial<APIError>;
  if (typeof api.status === 'number') return ofStatus(api, api.status);
  const message = api.apiMessage ?? messageOf(error);
  if (progress !== 'started' && (api.type || wasNeverSent(error))) {
    return { kind: 'passing', detail: `The API cannot be reached: ${message}` };
  }
  const wasUnderWay = causesOf(error).some(({ name }) => /^API(Connection|UserAbort)/.test(name ?? ''));
  if (progress !== 'none' || wasUnderWay) return { kind: 'lost', detail: `The reply was lost: ${message}` };
  // The client failed before it sent anything: it has no key, or one that cannot go in a header.
  return { kind: 'blocked', reason: 'credentials', detail: `The worker has no usable API key (${message}).` };
}
