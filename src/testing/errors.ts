import type { ErrorReply, StreamError } from './types.js';

const TYPE_BY_STATUS = new Map([
  [400, 'invalid_request_error'],
  [401, 'authentication_error'],
  [402, 'billing_error'],
  [403, 'permission_error'],
  [404, 'not_found_error'],
  [413, 'request_too_large'],
  [429, 'rate_limit_error'],
  [500, 'api_error'],
  [504, 'timeout_error'],
  [529, 'overloaded_error'],
]);

/** Ends a request with an HTTP error that a correct client may also meet. */
export class HttpError extends Error {
  constructor(readonly reply: ErrorReply) {
    super(reply.message);
  }
}

/** A 400 that shows a bug in the client or the script, and so is recorded. */
export class Rejection extends HttpError {
  constructor(message: string) {
    super({ status: 400, message });
  }
}

/** The HTTP error that an error event stands for. */
export function asHttpError({ type, message, errorCode, body }: StreamError): ErrorReply {
  const [status] = [...TYPE_BY_STATUS].find(([, known]) => known === type) ?? [500];
  return { status, type, message, errorCode, body };
}

export function errorBody({ status, type, message, errorCode }: ErrorReply) {
  const errorType = type ?? TYPE_BY_STATUS.get(status) ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  return {
    type: 'error',
    error: {
      type: errorType,
      message: message ?? `Scripted ${errorType}`,
      ...(errorCode && { details: { error_code: errorCode } }),
    },
  };
}
