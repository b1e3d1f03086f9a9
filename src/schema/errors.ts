/** A failure that users see as one line, with no stack trace. The code 'usage' means bad input or settings. */
export class DoggedError extends Error {
  override readonly name = 'DoggedError';

  constructor(
    readonly code: 'usage' | 'not_found' | 'wrong_state' | 'unavailable',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A failure that trying again cannot fix. The model is shown the message. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** A transient failure. The model is shown the message if every attempt fails. */
export class RetryableToolError extends Error {
  override readonly name = 'RetryableToolError';
  readonly afterMs: number | undefined;

  constructor(message: string, options: { afterMs?: number; cause?: unknown } = {}) {
    super(message, options);
    this.afterMs = options.afterMs;
  }
}
