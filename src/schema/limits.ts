export const MAX_QUESTION_BYTES = 64_000;
export const MAX_STEERING_BYTES = 16_000;

/** Whether a value takes at most this much of a Temporal payload. A text's quote marks do not count. */
export const fitsIn = (maxBytes: number) => (value: unknown) =>
  new TextEncoder().encode(JSON.stringify(value)).length - (typeof value === 'string' ? 2 : 0) <= maxBytes;

export const overLimit = (maxBytes: number) => `is over the limit of ${maxBytes.toLocaleString('en-US')} bytes`;
