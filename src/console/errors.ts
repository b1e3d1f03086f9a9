import { isGrpcServiceError } from '@temporalio/client';
import { causesOf } from '../platform/causes.js';
import { asInvoked } from '../platform/invocation.js';
import type { ErrorBody, ErrorCode } from '../schema/api.js';
import { DoggedError } from '../schema/errors.js';
import { oneLine } from '../workflows/rules/text.js';

/** Cancelled, deadline exceeded, unavailable. */
const GRPC_NO_ANSWER = [1, 4, 14];
const MESSAGE_CHARS = 2000;
const TEMPORAL_AWAY =
  'Temporal cannot be reached. Runs are safe, and go on when it is back. If it is the embedded server, `dogged up` starts it.';

/** A refusal that only HTTP has a reason for. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

function classify(error: unknown): ErrorBody['error'] {
  if (error instanceof DoggedError || error instanceof Refusal) return error;
  const fromTemporal = causesOf(error).find(isGrpcServiceError);
  if (!fromTemporal) return { code: 'internal', message: 'The server failed. Its output has the cause.' };
  const { code, details } = fromTemporal;
  const message = GRPC_NO_ANSWER.includes(code) ? TEMPORAL_AWAY : `Temporal refused the request: ${details}`;
  return { code: 'unavailable', message };
}

export function describeError(error: unknown): ErrorBody['error'] {
  const { code, message } = classify(error);
  return { code, message: oneLine(asInvoked(message), MESSAGE_CHARS) };
}
