// Anthropic's Message Batches. As there, each creation makes a new batch, and nothing shows its requests until it ends.

import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { errorBody, HttpError, Rejection } from './errors.js';
import { checkShape, parseBody } from './request.js';
import type { ScriptedBatch, ScriptedModelOptions } from './types.js';
import { errorWire, jsonWire, type Wire } from './wire.js';

export const BATCH_ROUTE = /^(GET|POST) \/v1\/messages\/batches(?:\/([\w-]+)(\/results|\/cancel)?)?$/;
const DAY_MS = 86_400_000;

const creationSchema = z.strictObject({
  requests: z
    .array(z.strictObject({ custom_id: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/), params: z.looseObject({}) }))
    .min(1)
    .max(100_000)
    .refine((all) => new Set(all.map(({ custom_id }) => custom_id)).size === all.length, 'custom_id must be unique'),
});

const OUTCOMES = ['succeeded', 'errored', 'canceled', 'expired'] as const;
export type Result = { type: (typeof OUTCOMES)[number]; message?: unknown; error?: unknown };

interface Batch extends ScriptedBatch {
  createdAt: Date;
  cancelledAt?: Date;
  endedAt?: Date;
  results: { custom_id: string; result: Result }[];
}

export class ScriptedBatches {
  /** Oldest first. */
  readonly all: Batch[] = [];
  #creations = 0;

  constructor(
    /** Gives a request's result, or throws an `HttpError`. */
    private readonly answer: (params: object, batch: string) => Promise<Result>,
    private readonly rejections: string[],
    private readonly onBatch: ScriptedModelOptions['onBatch'],
  ) {}

  async serve(route: string, body: Buffer, url: URL): Promise<Wire> {
    const [, method, id, action = ''] = BATCH_ROUTE.exec(route) ?? [];
    if (!id) return method === 'POST' ? this.#create(body, url) : this.#list(url);
    const batch = this.all.find((batch) => batch.id === id);
    if (!batch || (method === 'POST') !== (action === '/cancel'))
      throw new HttpError({ status: 404, message: `Not found: ${route}` });
    if (action === '/results') {
      if (batch.status !== 'ended') throw new Rejection(`${id} has no results yet`);
      const chunks = batch.results.toReversed().map((line) => `${JSON.stringify(line)}\n`);
      return { status: 200, headers: { 'content-type': 'application/x-jsonl' }, chunks };
    }
    if (action === '/cancel' && batch.status === 'in_progress')
      Object.assign(batch, { status: 'canceling', cancelledAt: new Date() });
    return jsonWire(describe(batch, url));
  }

  async #create(body: Buffer, url: URL): Promise<Wire> {
    const { requests } = checkShape(creationSchema, parseBody(body));
    const fault = await this.onBatch?.(this.#creations++);
    if (typeof fault === 'object') return errorWire(fault, 'req_scripted_batch');
    const id = `msgbatch_${randomBytes(12).toString('hex')}`;
    const batch: Batch = { id, size: requests.length, status: 'in_progress', createdAt: new Date(), results: [] };
    this.all.push(batch);
    const wire = jsonWire(describe(batch, url));
    void this.#process(batch, requests);
    return fault ? { ...wire, chunks: [], ending: fault } : wire;
  }

  /** One at a time, so that a script can hold a batch up. Cancelling does not stop the request under way. */
  async #process(batch: Batch, requests: z.infer<typeof creationSchema>['requests']): Promise<void> {
    for (const { custom_id, params } of requests) {
      const result: Result = batch.cancelledAt ? { type: 'canceled' } : await this.#resultOf(params, batch.id);
      batch.results.push({ custom_id, result });
    }
    Object.assign(batch, { status: 'ended', endedAt: new Date() });
  }

  async #resultOf(params: Record<string, unknown>, id: string): Promise<Result> {
    try {
      if (params.stream) throw new Rejection('stream: a request in a batch cannot be streamed');
      return await this.answer(params, id);
    } catch (error) {
      const failure = error instanceof HttpError ? error : new Rejection(`The reply could not be written: ${error}`);
      if (failure instanceof Rejection) this.rejections.push(failure.message);
      return { type: 'errored', error: errorBody(failure.reply) };
    }
  }

  #list(url: URL): Wire {
    const limit = Number(url.searchParams.get('limit') ?? 20);
    if (!(limit >= 1 && limit <= 1000)) throw new Rejection('limit: must be from 1 to 1000');
    const newestFirst = this.all.toReversed();
    const rest = newestFirst.slice(newestFirst.findIndex(({ id }) => id === url.searchParams.get('after_id')) + 1);
    const data = rest.slice(0, limit).map((batch) => describe(batch, url));
    return jsonWire({
      data,
      has_more: rest.length > limit,
      first_id: data[0]?.id ?? null,
      last_id: data.at(-1)?.id ?? null,
    });
  }
}

function describe({ id, size, status, createdAt, cancelledAt, endedAt, results }: Batch, { origin }: URL) {
  const counts = OUTCOMES.map((type) => [
    type,
    endedAt ? results.filter(({ result }) => result.type === type).length : 0,
  ]);
  return {
    id,
    type: 'message_batch',
    processing_status: status,
    request_counts: { processing: endedAt ? 0 : size, ...Object.fromEntries(counts) },
    created_at: createdAt,
    expires_at: new Date(createdAt.getTime() + DAY_MS),
    cancel_initiated_at: cancelledAt ?? null,
    ended_at: endedAt ?? null,
    archived_at: null,
    results_url: endedAt ? `${origin}/v1/messages/batches/${id}/results` : null,
  };
}
