// Message Batches. The SDK never retries here: a creation has no idempotency key, so a second one is a second bill.

import type Anthropic from '@anthropic-ai/sdk';
import type { APIError } from '@anthropic-ai/sdk';
import { causesOf, messageOf, wasNeverSent } from '../../../platform/causes.js';
import type { ApiError, BatchApi, BatchResult, BatchState, Breakdown } from '../../provider.js';
import { buildRequest } from './request.js';
import { readReply, readUsage } from './stream.js';

const ONCE = { maxRetries: 0, timeout: 600_000 };

function stateOf({
  id,
  created_at,
  processing_status: status,
  request_counts,
}: Anthropic.Messages.MessageBatch): BatchState {
  const size = Object.values(request_counts).reduce((sum, count) => sum + count, 0);
  return {
    id,
    createdAt: Date.parse(created_at),
    size,
    hasEnded: status === 'ended',
    isCancelled: status === 'canceling',
  };
}

function resultOf({ custom_id: id, result }: Anthropic.Messages.MessageBatchIndividualResponse): BatchResult {
  if (result.type === 'succeeded')
    return { id, outcome: readReply(result.message), usage: readUsage(result.message, true) };
  return { id, outcome: result.type === 'errored' ? { kind: 'error', body: result.error } : { kind: result.type } };
}

function explain(error: unknown): ApiError | Breakdown {
  const { status, headers, error: body } = Object(error) as Partial<APIError>;
  const message = messageOf(error);
  if (status !== undefined) return { kind: 'error', status, headers, body: body ?? message.replace(/^\d+ /, '') };
  if (wasNeverSent(error)) return { kind: 'unreachable', message };
  const hasNoKey = causesOf(error).some(({ message }) => /Could not resolve authentication/.test(message ?? ''));
  return { kind: hasNoKey ? 'unauthenticated' : 'broken', message };
}

export function batchApi(batches: Anthropic['messages']['batches']): BatchApi {
  return {
    explain,
    async create(requests, signal) {
      const wire = requests.map(({ id, prompt }) => ({
        custom_id: id,
        params: buildRequest(prompt) as Anthropic.MessageCreateParamsNonStreaming,
      }));
      return stateOf(await batches.create({ requests: wire }, { ...ONCE, signal }));
    },
    async *list(signal) {
      for await (const batch of batches.list({}, { ...ONCE, signal })) yield stateOf(batch);
    },
    get: async (id, signal) => stateOf(await batches.retrieve(id, {}, { ...ONCE, signal })),
    cancel: async (id, signal) => stateOf(await batches.cancel(id, {}, { ...ONCE, signal })),
    async *results(id, signal) {
      for await (const line of await batches.results(id, {}, { ...ONCE, signal })) yield resultOf(line);
    },
  };
}
