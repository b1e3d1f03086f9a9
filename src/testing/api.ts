import { unescape as unescapeUrl } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import type { Result } from './batches.js';
import { charge, emptyBill } from './bill.js';
import { PromptCache } from './cache.js';
import { HttpError, Rejection } from './errors.js';
import { outputBeforeError } from './events.js';
import { describeModel, findModel, isGpt, isHostedClaude } from './models.js';
import { type Prompt, readPrompt } from './prompt.js';
import { makeProtocols, type Protocol } from './protocols.js';
import { isFreeRefusal, writeReply } from './reply.js';
import { checkShape, type MessageRequest, type PromptRequest, parseBody, promptSchema } from './request.js';
import { type Player, scriptReader, supportAll } from './review.js';
import { describeTurn } from './turn.js';
import type { Reply, Script, ScriptedModelOptions, Turn } from './types.js';
import { gatewayWire, jsonWire, type Wire } from './wire.js';

/** An authenticated HTTP request. */
export interface Call {
  id: string;
  /** Such as `POST /v1/messages`. */
  route: string;
  protocol: Protocol;
  betas: string;
  body: Buffer;
  signal: AbortSignal;
  /** The id of the batch that it is in. */
  batch?: string;
}

/** Where each protocol's replies are asked for. */
export const REPLY_ROUTES: Record<string, Turn['provider']> = {
  'POST /v1/messages': 'anthropic',
  'POST /v1/responses': 'openai',
  'POST /v1/chat/completions': 'openai-compatible',
};
const EXPIRED = jsonWire(null);
const MODEL_ROUTE = 'GET /v1/models/';

/** The endpoints, and all that they remember between requests. */
export class ScriptedApi {
  readonly requests: Turn['request'][] = [];
  readonly reviews: Turn['request'][] = [];
  readonly bill = emptyBill();
  busyMs = 0;
  readonly #cache = new PromptCache();
  /** Conversations that ended in `pause_turn`, and so may be sent back with the assistant last. */
  readonly #paused = new LRUCache<string, true>({ max: 1000 });
  readonly protocols: ReturnType<typeof makeProtocols>;
  readonly #bytesPerToken: number;
  readonly #playerFor: ReturnType<typeof scriptReader>;
  #accepted = 0;

  constructor(
    script: Script,
    private readonly options: ScriptedModelOptions,
  ) {
    this.#playerFor = scriptReader(script, options.scriptReviews);
    this.#bytesPerToken = options.bytesPerToken ?? 4;
    if (!(this.#bytesPerToken >= 1))
      throw new RangeError(`bytesPerToken must be at least 1, not ${this.#bytesPerToken}`);
    this.protocols = makeProtocols(options, this.#bytesPerToken);
  }

  /** Counts the synchronous part of `work` in `busyMs`. */
  timed<T>(work: () => T): T {
    const start = performance.now();
    try {
      return work();
    } finally {
      this.busyMs += performance.now() - start;
    }
  }

  async answer(call: Call): Promise<Wire> {
    if (call.route in REPLY_ROUTES) return this.#createMessage(call);
    return jsonWire(this.timed(() => this.#lookUp(call)));
  }

  async answerInBatch(params: object, batch: string): Promise<Result> {
    const { signal } = new AbortController();
    const body = Buffer.from(JSON.stringify(params));
    const call = {
      id: batch,
      route: 'POST /v1/messages',
      protocol: this.protocols.anthropic,
      betas: '',
      body,
      signal,
      batch,
    };
    const wire = await this.#createMessage(call);
    if (wire === EXPIRED) return { type: 'expired' };
    const answer = JSON.parse(wire.chunks.join(''));
    return wire.status === 200 ? { type: 'succeeded', message: answer } : { type: 'errored', error: answer };
  }

  #lookUp(call: Call): object {
    const { route, body, protocol } = call;
    const { provider, models } = protocol;
    if (route === 'GET /v1/models' && provider !== 'anthropic') {
      return {
        object: 'list',
        data: models.map(({ id }) => ({ id, object: 'model', created: 0, owned_by: 'script' })),
      };
    }
    if (route === 'POST /v1/messages/count_tokens') {
      return { input_tokens: this.#read(checkShape(promptSchema, parseBody(body)), call).tokens };
    }
    if (route === 'GET /v1/models') {
      const data = models.map(describeModel);
      return { data, has_more: false, first_id: data[0]?.id, last_id: data.at(-1)?.id };
    }
    if (route.startsWith(MODEL_ROUTE)) {
      return describeModel(findModel(models, unescapeUrl(route.slice(MODEL_ROUTE.length))));
    }
    throw new HttpError({ status: 404, message: `Not found: ${route}` });
  }

  async #createMessage(call: Call): Promise<Wire> {
    const startedAt = Date.now();
    const { request, prompt, turn, player } = this.timed(() => this.#accept(call));
    const scripted = player ? await this.#play(turn, player) : supportAll(turn);
    const given = typeof scripted === 'string' ? { text: scripted } : scripted;
    if ('status' in given) return call.protocol.error(given, call.id);
    if (given.expires && call.batch) return EXPIRED;
    const reply = { usage: this.options.usage, ...given };
    const streams = request.stream === true && reply.stream !== false;
    const error = typeof reply.fault === 'object' ? reply.fault : undefined;
    const { openai } = prompt.model;
    const failsEarly = error && (error.at === 'first' || !streams || (openai && error.at === 'start'));
    const isFree = failsEarly || (!openai && isFreeRefusal(reply));

    return this.timed(() => {
      const id = `msg_${prompt.prefix.digest()}`;
      const output = writeReply(reply, request, prompt, this.#bytesPerToken);
      if (output.stopReason === 'pause_turn') this.#paused.set(prompt.prefix.digest(), true);
      const breakpoints = isFree ? [] : prompt.breakpoints;
      const cached = this.#cache.use(breakpoints, prompt.positions, prompt.model.cacheMinimum, startedAt);
      // Other models' servers neither count nor bill what they write to their cache.
      if (openai && !isGpt(prompt.model) && !isHostedClaude(prompt.model)) cached.written['5m'] = 0;
      const billed = error ? outputBeforeError(output, reply, this.#bytesPerToken) : output;
      const geo = request.inference_geo ?? null;
      const usage = charge(isFree ? emptyBill() : this.bill, prompt, cached, billed, geo, call.batch !== undefined);
      if (!player) this.bill.requests--;
      if (reply.gatewayError) return gatewayWire(reply.gatewayError);
      const answer = { id, model: request.model, output, usage };
      return call.protocol.reply(answer, reply, { id: call.id, sent: turn.request, streams });
    });
  }

  #read(request: PromptRequest, { protocol, betas }: Call): Prompt {
    return readPrompt(request, findModel(protocol.models, request.model), betas, this.#bytesPerToken);
  }

  #accept(call: Call): { request: MessageRequest; prompt: Prompt; turn: Turn; player?: Player } {
    const { body, protocol, signal, batch } = call;
    const sent = parseBody(body) as Turn['request'];
    const request = protocol.read(sent);
    const whole = this.#read(request, call);
    const { model, conversation, prefix } = whole;
    if (conversation.at(-1)?.role === 'assistant' && !model.allowsPrefill && !this.#paused.has(prefix.digest())) {
      throw new Rejection('This model does not support assistant message prefill. End with a user message.');
    }
    const prompt = protocol.fit(whole, request);
    const about = {
      index: this.#accepted,
      provider: protocol.provider,
      request: sent,
      signal,
      ...(batch && { batch }),
    };
    const turn = { ...describeTurn(request, prompt.conversation), ...about };
    const player = this.#playerFor(turn);
    if (player) this.#accepted++;
    if (this.options.keepRequests !== false) (player ? this.requests : this.reviews).push(sent);
    return { request, prompt, turn, player };
  }

  async #play(turn: Turn, player: Player): Promise<Reply> {
    let reply: Reply | undefined;
    try {
      reply = await player();
    } catch (error) {
      // A script that waits on the signal is meant to be interrupted.
      if (turn.signal.aborted && (error as Error | undefined)?.name === 'AbortError') {
        throw new HttpError({ status: 499 });
      }
      throw new Rejection(`The script threw on request ${turn.index + 1}: ${error}`);
    }
    if (reply === undefined) throw new Rejection(`The script has no reply for request ${turn.index + 1}`);
    return reply;
  }
}
