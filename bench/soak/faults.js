// What an API, a gateway or a tool does wrong, by name.

const afterBilling = (status, body) => (reply) => ({ ...reply, outputTokens: 'max', gatewayError: { status, body } });

/** Each turns a good reply into a bad one. */
export const API_FAULTS = {
  429: () => ({ status: 429, headers: { 'retry-after': '1' } }),
  500: () => ({ status: 500 }),
  529: () => ({ status: 529 }),
  'error in mid-stream': (reply) => ({ ...reply, fault: { type: 'overloaded_error' } }),
  'dropped socket': (reply) => ({ ...reply, fault: 'drop', outputTokens: 'max' }),
  'stalled stream': (reply) => ({ ...reply, fault: 'stall' }),
  'early end': (reply) => ({ ...reply, fault: 'end' }),
  '504 after billing': afterBilling(504),
  "500 in the API's shape after billing": afterBilling(500, {
    type: 'error',
    error: { type: 'api_error', message: 'Failed.' },
  }),
};

const withUsage = (usage) => (reply) => ({ ...reply, usage });
const withErrorEvent = (fault) => (reply) => ({ ...reply, fault });

/** These can change what a run books, notes or asks next, so no twin would match. */
export const GATEWAY_FAULTS = {
  'no usage': withUsage('none'),
  'no usage at the start': withUsage('no_start'),
  'no usage at the end': withUsage('no_end'),
  'zero usage': withUsage('zero'),
  'impossible usage': withUsage({ input_tokens: -1, output_tokens: 1e12 }),
  'error as the only event': withErrorEvent({ type: 'rate_limit_error', at: 'first' }),
  'error after message_start': withErrorEvent({ type: 'overloaded_error', at: 'start' }),
  'prompt too long, as an event': withErrorEvent({
    type: 'invalid_request_error',
    message: 'prompt is too long: 200001 tokens > 200000 maximum',
    at: 'first',
  }),
  '502 as a page': () => ({ status: 502, body: '<html><h1>Bad Gateway</h1></html>' }),
  '503 after billing': afterBilling(503),
  '524 after billing': afterBilling(524, 'error code: 524'),
  budget_exceeded: () => ({ status: 400, body: { error: { type: 'budget_exceeded', message: 'Over budget.' } } }),
};

const throwing = (value) => () => Promise.reject(value);
const retryable = (fields) => Object.assign(new Error('Busy.'), { name: 'RetryableToolError' }, fields);

/** Each takes the place of a tool's return, after its work is done. */
export const TOOL_FAULTS = {
  'throws an object': throwing({ status: 404, body: 'Not here.' }),
  'throws nothing': throwing(undefined),
  'throws 3 MB': () => Promise.reject(new Error('long '.repeat(600_000))),
  'asks for a retry': throwing(retryable()),
  'gives a date as its delay': throwing(retryable({ afterMs: Date.now() })),
  'returns 5 MB': (text) => text.repeat(2100),
  'returns nothing': () => undefined,
  'returns broken text': (text) => `\ud800\0${text}`,
  'returns a cycle': () => {
    const cycle = { size: 1n };
    return Object.assign(cycle, { cycle });
  },
  'never returns': () => new Promise(() => {}),
};
