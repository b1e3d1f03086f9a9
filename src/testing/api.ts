import { unescape as unescapeUrl } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import { charge, emptyBill } from './bill.js';
import { PromptCache } from './cache.js';
import { HttpError, Rejection } from './errors.js';
import { outputBeforeError } from './events.js';
import { describeModel, findModel, listModels, type Model } from './models.js';
import { type Prompt, readPrompt } from './prompt.js';
import { isFreeRefusal, writeReply } from './reply.js';
import {
  checkShape,
  type MessageRequest,
  messageSchema,
  type PromptRequest,
  parseBody,
  promptSchema,
} from './request.js';
import { describeTurn } from './turn.js';
import type { Reply, Script, ScriptedModelOptions, Turn } from './types.js';
import { errorWire, jsonWire, plainWire, streamWire, type Wire } from './wire.js';

/** An authenticated HTTP request. */
export interface Call {
  id: string;
  /** Such as `POST /v1/messages`. */
  route: string;
  betas: string;
  body: Buffer;
  signal: AbortSignal;
}

const MODEL_ROUTE = 'GET /v1/models/';

/** The endpoints, and all that they remember between requests. */
export class ScriptedApi {
  readonly requests: Turn['request'][] = [];
  readonly bill = emptyBill();
  busyMs = 0;
  readonly #cache = new PromptCache();
  /** Conversations that ended in `pause_turn`, and so may be sent back with the assistant last. */
  readonly #paused = new LRUCache<string, true>({ max: 1000 });
  readonly #models: Model[];
  readonly #bytesPerToken: number;
  #accepted = 0;

  constructor(
    private readonly script: Script,
    private readonly options: ScriptedModelOptions,
  ) {
    this.#models = listModels(options);
    this.#bytesPerToken = options.bytesPerToken ?? 4;
    if (!(this.#bytesPerToken >= 1))
      throw new RangeError(`bytesPerToken must be at least 1, not ${this.#bytesPerToken}`);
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
    if (call.route === 'POST /v1/messages') return this.#createMessage(call);
    return jsonWire(this.timed(() => this.#lookUp(call)));
  }

  #lookUp({ route, body, betas }: Call): object {
    if (route === 'POST /v1/messages/count_tokens') {
      return { input_tokens: this.#read(checkShape(promptSchema, parseBody(body)), betas).tokens };
    }
    if (route === 'GET /v1/models') {
      const data = this.#models.map(describeModel);
      return { data, has_more: false, first_id: data[0]?.id, last_id: data.at(-1)?.id };
    }
    if (route.startsWith(MODEL_ROUTE)) {
      return describeModel(findModel(this.#models, unescapeUrl(route.slice(MODEL_ROUTE.length))));
    }
    throw new HttpError({ status: 404, message: `Not found: ${route}` });
  }

  async #createMessage(call: Call): Promise<Wire> {
    const startedAt = Date.now();
    const { request, prompt, turn } = this.timed(() => this.#accept(call));
    const scripted = await this.#play(turn);
    const given = typeof scripted === 'string' ? { text: scripted } : scripted;
    if ('status' in given) return errorWire(given, call.id);
    const reply = { usage: this.options.usage, ...given };
    const streams = request.stream && reply.stream !== false;
    const error = typeof reply.fault === 'object' ? reply.fault : undefined;
    const isFree = isFreeRefusal(reply) || (error && (error.at === 'first' || !streams));

    return this.timed(() => {
      const id = `msg_${prompt.prefix.digest()}`;
      const output = writeReply(reply, request, prompt, this.#bytesPerToken);
      if (output.stopReason === 'pause_turn') this.#paused.set(prompt.prefix.digest(), true);
      const breakpoints = isFree ? [] : prompt.breakpoints;
      const cached = this.#cache.use(breakpoints, prompt.positions, prompt.model.cacheMinimum, startedAt);
      const billed = error ? outputBeforeError(output, reply, this.#bytesPerToken) : output;
      const usage = charge(isFree ? emptyBill() : this.bill, prompt, cached, billed, request.inference_geo ?? null);
      const answer = { id, model: request.model, output, usage };
      return streams ? streamWire(answer, reply) : plainWire(answer, reply, call.id);
    });
  }

  #read(request: PromptRequest, betas: string): Prompt {
    return readPrompt(request, findModel(this.#models, request.model), betas, this.#bytesPerToken);
  }

  #accept({ body, betas, signal }: Call): { request: MessageRequest; prompt: Prompt; turn: Turn } {
    const sent = parseBody(body) as Turn['request'];
    const request = checkShape(messageSchema, sent);
    const prompt = this.#read(request, betas);
    const { model, conversation, prefix, tokens } = prompt;
    if (conversation.at(-1)?.role === 'assistant' && !model.allowsPrefill && !this.#paused.has(prefix.digest())) {
      throw new Rejection('This model does not support assistant message prefill. End with a user message.');
    }
    if (tokens > model.contextWindow) {
      const message = `prompt is too long: ${tokens} tokens > ${model.contextWindow} maximum`;
      throw new HttpError({ status: 400, message });
    }
    if (this.options.keepRequests !== false) this.requests.push(sent);
    const turn = { ...describeTurn(request, conversation), index: this.#accepted++, request: sent, signal };
    return { request, prompt, turn };
  }

  async #play(turn: Turn): Promise<Reply> {
    let reply: Reply | undefined;
    try {
      reply = Array.isArray(this.script) ? this.script[turn.index] : await this.script(turn);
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
