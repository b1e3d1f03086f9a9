// Anthropic, OpenAI, Bedrock, Vertex and gateways each wrap an error in their own way. This reads them all into one form.
import type { ApiError } from './provider.js';

export interface ErrorFacts {
  /** The HTTP status or, for an error in a stream, the one that it would have had. */
  status: number;
  /** Every name that the error gives itself, separated by spaces. */
  codes: string;
  message: string;
  requestId?: string;
  retryAfterMs?: number;
  /** The API's own word on whether trying again can help. */
  shouldRetry?: boolean;
  /** It may be a gateway's, given in place of a reply that the API went on to write and bill. */
  mayHideReply: boolean;
}

const LONGEST_WAIT_MS = 3_600_000;
const MAX_MESSAGE_CHARS = 4000;
const REQUEST_ID_HEADERS = ['request-id', 'x-amzn-requestid', 'x-request-id', 'x-litellm-call-id'];

/** Each API's name for each status that a retry does not fix, for a rate limit and for an overload. */
const STATUS_BY_CODE: [number, RegExp][] = [
  [
    400,
    /invalid_request_error|invalid_prompt|data_residency_mismatch|(\b|_)image(\b|_)|validationException|INVALID_ARGUMENT|FAILED_PRECONDITION/i,
  ],
  [401, /authentication_error|invalid_api_key|UNAUTHENTICATED/i],
  [402, /billing_error/],
  [403, /permission_error|accessDeniedException|PERMISSION_DENIED/i],
  [404, /not_found|resourceNotFoundException/i],
  [413, /request_too_large/],
  [
    429,
    /rate_limit_(error|exceeded)|slow_down|throttlingException|serviceQuotaExceeded|modelNotReady|RESOURCE_EXHAUSTED/i,
  ],
  [529, /overloaded/],
];

/** These say that a wait was given up or an answer was bad, whoever words them, and not that the work was refused. */
const UPSTREAM_FAILURES = /^(200|408|499|502|504|52[0-8]|530|59\d)$/;
/** Names under which Anthropic, Bedrock, Google and llama.cpp turn a request away. No gateway has them. */
const PROVIDERS_OWN =
  /\bcmek_|(ServiceUnavailable|InternalServer)Exception|\b(UNAVAILABLE|INTERNAL)\b|unavailable_error/;
const PROVIDERS_REQUEST_ID = /^req_/;
const DELAY_IN_WORDS = /(?:retry|try again) (?:in|after) (?:(\d+)m(?=\d))?([\d.]+) ?(ms|s)/i;

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

/** The JSON in a text, or else the text. */
export function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Google gives its delay in the body only. */
function delayInBody(details: unknown, message: string): number {
  const stated = [details]
    .flat()
    .map((detail) => Object(detail).retryDelay)
    .find(isText);
  const [, minutes = 0, amount, unit] = DELAY_IN_WORDS.exec(stated ? `retry in ${stated}` : message) ?? [];
  return Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1000);
}

function retryAfterMs(headers: Headers | undefined, inBody: number): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const candidates = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
    inBody,
  ];
  const ms = candidates.find(Number.isFinite);
  return ms !== undefined && ms > 0 ? Math.min(Math.ceil(ms), LONGEST_WAIT_MS) : undefined;
}

function statusInStream(codes: string, numericCode: number): number {
  if (numericCode >= 400 && numericCode < 600) return numericCode;
  return STATUS_BY_CODE.find(([, names]) => names.test(codes))?.[0] ?? 500;
}

/** Gateways copy a provider's shape of error, so a failure of the server is the provider's only by its name or its id. */
function mayHideReply(status: number, codes: string, ids: unknown[]): boolean {
  if (UPSTREAM_FAILURES.test(String(status))) return true;
  if (status === 529 && /overloaded/.test(codes)) return false;
  const isOwn = PROVIDERS_OWN.test(codes) || ids.some((id) => isText(id) && PROVIDERS_REQUEST_ID.test(id));
  return (status >= 500 || status === 424) && !isOwn;
}

export function readError({ status, body, headers }: ApiError): ErrorFacts {
  const outer = Object(Array.isArray(body) ? body[0] : body);
  const inner = Object(outer.error ?? outer);
  const names = [inner.type, inner.details?.error_code, inner.code, inner.status, headers?.get('x-amzn-errortype')];
  const codes = names.filter(isText).join(' ');
  const said = [inner.message, inner.Message, outer.error, outer.detail, body].find(isText) ?? JSON.stringify(body);
  // OpenRouter keeps the provider's words apart from its own.
  const message = [said ?? 'no message', inner.metadata?.raw].filter(isText).join(': ').slice(0, MAX_MESSAGE_CHARS);
  const meant = status ?? statusInStream(codes, Number(inner.code));
  // A stream's headers say nothing of who wrote an error in it.
  const ids = [outer.request_id, status && codes && headers?.get('x-request-id')];
  const advice = headers?.get('x-should-retry');
  return {
    status: meant,
    codes,
    message,
    requestId: [...REQUEST_ID_HEADERS.map((name) => headers?.get(name)), outer.request_id].find(isText),
    retryAfterMs: retryAfterMs(headers, delayInBody(inner.details, message)),
    // A stream's headers were written before its error was known.
    shouldRetry: advice && status ? advice === 'true' : undefined,
    mayHideReply: mayHideReply(meant, codes, ids),
  };
}
