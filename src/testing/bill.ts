import type { CacheUse } from './cache.js';
import type { Prompt } from './prompt.js';
import type { Output } from './reply.js';
import type { Bill } from './types.js';

const USD_PER_SEARCH = 0.01;
const WRITE_FACTOR = { '5m': 1.25, '1h': 2 };
const REGIONAL_FACTOR = 1.1;
const BATCH_FACTOR = 0.5;

export type Usage = ReturnType<typeof charge>;

export const emptyBill = (): Bill => ({
  usd: 0,
  tokens: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  searches: 0,
  requests: 0,
});

/** Adds one request to the bill, and returns its usage as the API reports it. */
export function charge(
  bill: Bill,
  prompt: Prompt,
  { read, written }: CacheUse,
  output: Output,
  geo: string | null,
  inBatch = false,
) {
  const { longPrompt, prices: usual } = prompt.model;
  const allInput = prompt.tokens + output.extraInputTokens;
  const prices = longPrompt && allInput > longPrompt.above ? longPrompt.prices : usual;
  const writes = written['5m'] + written['1h'];
  const input = allInput - read - writes;
  const asInput = input + written['5m'] * WRITE_FACTOR['5m'] + written['1h'] * WRITE_FACTOR['1h'];
  const tokenUsd = (asInput * prices.input + read * prices.cacheRead + output.tokens * prices.output) / 1e6;

  bill.usd +=
    tokenUsd * (inBatch ? BATCH_FACTOR : 1) * (geo === 'us' || prompt.model.regional ? REGIONAL_FACTOR : 1) +
    output.searches * USD_PER_SEARCH;
  bill.tokens += allInput + output.tokens;
  bill.inputTokens += input;
  bill.outputTokens += output.tokens;
  bill.cacheReadTokens += read;
  bill.cacheWriteTokens += writes;
  bill.searches += output.searches;
  bill.requests += 1;

  return {
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: writes,
    cache_creation: { ephemeral_5m_input_tokens: written['5m'], ephemeral_1h_input_tokens: written['1h'] },
    output_tokens: output.tokens,
    output_tokens_details: { thinking_tokens: output.thinkingTokens },
    server_tool_use: output.searches ? { web_search_requests: output.searches, web_fetch_requests: 0 } : null,
    service_tier: inBatch ? 'batch' : 'standard',
    inference_geo: geo,
  };
}
