import type { ErrorBody, ErrorCode, Parsed, RouteName, Sent } from '../../../schema/api.js';

export type Query = Record<string, string | number | boolean | string[] | undefined>;
type Order = RouteName extends infer Name ? (Name extends `POST /api/runs/:id/${infer Verb}` ? Verb : never) : never;

export class ApiError extends Error {
  constructor(
    /** `offline`: the server did not answer. */
    readonly code: ErrorCode | 'offline',
    message: string,
  ) {
    super(message);
  }

  /** Whether the same request may work later, with no change. */
  get isTransient(): boolean {
    return ['offline', 'unavailable', 'too_many', 'internal', 'unauthorized'].includes(this.code);
  }
}

export const toApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError('offline', 'The server does not answer. Is `dogged serve` running?');

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value === undefined || value === '' ? [] : [[name, String(value)]])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** A browser drops `.` and `..` from a path, so such an id goes in the query. */
export function runUrl(id: string, rest = '', query: Query = {}): string {
  return /^\.\.?$/.test(id)
    ? withQuery(`/api/runs/-${rest}`, { ...query, id })
    : withQuery(`/api/runs/${encodeURIComponent(id)}${rest}`, query);
}

export async function request(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (response.ok) return response;
  // A reply that is not JSON is a proxy's, and counts as no answer.
  const { error }: ErrorBody = await response.json();
  throw new ApiError(error.code, error.message);
}

const NO_REPLY =
  'No reply came. Is `dogged serve` running? This may have arrived: send it again as it is, and it is still done only once.';

/** With a form's `key`, the server carries the order out once, however often it comes. */
export async function post<Reply>(url: string, body: unknown = {}, key?: string): Promise<Reply> {
  const headers = { 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) };
  try {
    return await (await request(url, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  } catch (error) {
    throw key && !(error instanceof ApiError) ? new ApiError('offline', NO_REPLY) : error;
  }
}

export function order<Verb extends Order>(
  id: string,
  verb: Verb,
  body?: Sent<`POST /api/runs/:id/${Verb}`, 'body'>,
  key?: string,
): Promise<Parsed<`POST /api/runs/:id/${Verb}`, 'reply'>> {
  return post(runUrl(id, `/${verb}`), body, key);
}
