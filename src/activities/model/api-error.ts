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
}

const LONGEST_WAIT_MS = 3_600_000;
const MAX_MESSAGE_CHARS = 4000;
const REQUEST_ID_HEADERS = ['request-id', 'x-amzn-requestid', 'x-request-id', 'x-litellm-call-id'];

/** Each API's name for each status that a retry does not fix, and for a rate limit. */
const STATUS_BY_CODE: [number, RegExp][] = [
  [400, /invalid_request_error|invalid_prompt|validationException|INVALID_ARGUMENT|FAILED_PRECONDITION/i],
  [401, /authentication_error|invalid_api_key|UNAUTHENTICATED/i],
  [402, /billing_error/],
  [403, /permission_error|accessDeniedException|PERMISSION_DENIED/i],
  [404, /not_found|resourceNotFoundException/i],
  [413, /request_too_large/],
  [429, /rate_limit_(error|exceeded)|slow_down|throttlingException|RESOURCE_EXHAUSTED/i],
];

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

/** The JSON in a text, or else the text. */
export function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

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

function statusInStream(codes: string, numericCode: number): number {
  if (numericCode >= 400 && numericCode < 600) return numericCode;
  return STATUS_BY_CODE.find(([, names]) => names.test(codes))?.[0] ?? 500;
}

export function readError({ status, body, headers }: ApiError): ErrorFacts {
  const outer = Object(Array.isArray(body) ? body[0] : body);
  const inner = Object(outer.error ?? outer);
  const names = [inner.type, inner.details?.error_code, inner.code, inner.status, headers?.get('x-amzn-errortype')];
  const codes = names.filter(isText).join(' ');
  const message = [inner.message, inner.Message, outer.error, outer.detail, body].find(isText) ?? JSON.stringify(body);
  const advice = headers?.get('x-should-retry');
  return {
    status: status ?? statusInStream(codes, Number(inner.code)),
    codes,
    message: (message ?? 'no message').slice(0, MAX_MESSAGE_CHARS),
    requestId: [...REQUEST_ID_HEADERS.map((name) => headers?.get(name)), outer.request_id].find(isText),
    retryAfterMs: retryAfterMs(headers),
    // A stream's headers were written before its error was known.
    shouldRetry: advice && status ? advice === 'true' : undefined,
  };
}
