import { inspect } from 'node:util';

const MAX_DEPTH = 6;

interface Cause {
  name?: string;
  code?: unknown;
  message?: string;
  syscall?: string;
  /** One for each of a host's addresses, when all were tried. */
  errors?: unknown;
}

/** An error and those behind it. Errors from other realms and SDK copies fail `instanceof`, so fields are read. */
export function causesOf(error: unknown): Cause[] {
  const chain: object[] = [];
  for (let link = error; typeof link === 'object' && link !== null && chain.length < MAX_DEPTH; ) {
    chain.push(link);
    link = Reflect.get(link, 'cause');
  }
  return chain;
}

const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENETDOWN|EHOSTUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_CERTIFICATE = /CERT|^UNABLE_TO_|^ERR_SSL_WRONG_VERSION_NUMBER$/;
/** Failures before a request is written that have no code of their own. */
const NEVER_WRITTEN = /^(bad port|unknown scheme|Request cannot be constructed)|before secure TLS connection/;
const CONNECTION_BROKE = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_SOCKET|UND_ERR_HEADERS_TIMEOUT|UND_ERR_BODY_TIMEOUT)$/;

const hasCode = (error: unknown, codes: RegExp) => causesOf(error).some(({ code }) => codes.test(String(code)));

function cameBeforeRequest({ name, syscall, message = '', errors }: Cause): boolean {
  if (Array.isArray(errors)) return errors.length > 0 && errors.every(wasNeverSent);
  return syscall === 'connect' || name === 'ProxyError' || NEVER_WRITTEN.test(message);
}

/** The request cannot have reached the server. */
export function wasNeverSent(error: unknown): boolean {
  return hasCode(error, NEVER_CONNECTED) || hasCode(error, BAD_CERTIFICATE) || causesOf(error).some(cameBeforeRequest);
}

export const isNetworkFault = (error: unknown) => hasCode(error, NEVER_CONNECTED) || hasCode(error, CONNECTION_BROKE);

/** What was thrown in place of an error, such as `{ status: 404, body: '…' }`. */
function describeValue(value: unknown): string {
  const fields = Object.keys(Object(value));
  const text = fields.length === 1 && fields[0] === 'message' ? Object(value).message : value;
  return typeof text === 'string' && text ? text : inspect(value, { depth: 4, breakLength: Infinity, compact: true });
}

/** An error's message, with its deepest cause if that adds something, as for Node's bare "fetch failed". */
export function messageOf(error: unknown): string {
  if (!('stack' in Object(error))) return describeValue(error);
  const chain = causesOf(error);
  const described = chain.find(({ name }) => name === 'ConnectionError');
  if (described) return String(described.message);
  const message = String(chain[0]?.message || chain[0]?.name || 'unknown error');
  const root = chain.at(-1);
  const cause = String(root?.message || (root?.code ?? ''));
  return message.includes(cause) ? message : `${message} (${cause})`;
}
