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
