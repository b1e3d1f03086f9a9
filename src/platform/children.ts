// The one supervisor of threads and child processes: it starts them, waits for them, and leaves none behind.
import { type ForkOptions, fork, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { Worker } from 'node:worker_threads';
import { head } from '../workflows/rules/text.js';

const WATCH_MS = 100;
const MAX_COMPLAINT_CHARS = 100_000;

/** A thread or a process needs built JavaScript. This leads to it from both src and dist. */
export const builtFile = (path: string) => new URL(`../../dist/${path}`, import.meta.url);

/** No child keeps this process alive, so whoever waits for one must. */
export function keepingAlive<Result>(work: Promise<Result>): Promise<Result> {
  const timer = setInterval(() => {}, 60_000);
  return work.finally(() => clearInterval(timer));
}

/** How a child ended. The message is what it complained of, if anything. */
export class Ended extends Error {
  constructor(
    /** An exit code, a signal's name, or the code of an error. */
    readonly status: number | string | null | undefined,
    complaint: string,
  ) {
    super(complaint);
  }
}

interface Asking {
  signal?: AbortSignal;
  /** Sees each message. By default the first is the reply. */
  isReply?(message: never): boolean;
  /** Is called ten times a second, and throws to give up. */
  watch?(): void;
}

/** A thread or a process of our own code that answers messages. */
export class Child {
  alive = true;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly ended = new Promise<Ended>((resolve) => this.#events.once('end', resolve));

  private constructor(
    private readonly send: (request: object) => void,
    private readonly kill: () => unknown,
  ) {}

  static thread(entry: URL, heapMb: number): Child {
    const worker = new Worker(entry, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: heapMb } });
    const child = new Child(
      (request) => worker.postMessage(request),
      () => worker.terminate(),
    );
    worker
      .on('message', (message) => child.#events.emit('message', message))
      .on('error', ({ code, message }: NodeJS.ErrnoException) => child.#end(code, message))
      .on('exit', (status) => child.#end(status, ''))
      .unref();
    return child;
  }

  static process(entry: URL, args: string[], options: Pick<ForkOptions, 'env' | 'execArgv' | 'serialization'>): Child {
    const forked = fork(entry, args, { ...options, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    const child = new Child(
      (request) => forked.send(request),
      () => forked.kill('SIGKILL'),
    );
    let complaint = '';
    forked.stderr?.setEncoding('utf8').on('data', (text: string) => {
      complaint = text;
    });
    forked
      .on('message', (message) => child.#events.emit('message', message))
      .on('error', ({ message }) => {
        complaint ||= message;
      })
      .on('disconnect', () => {
        child.alive = false;
      })
      .on('close', (status, killedBy) => child.#end(status ?? killedBy, complaint));
    for (const handle of [forked, forked.channel, forked.stderr as Socket | null]) handle?.unref();
    return child;
  }

  #end(status: Ended['status'], complaint: string): void {
    this.alive = false;
    this.#events.emit('end', new Ended(status, complaint));
  }

  /** Rejects with `Ended`, the signal's reason or what `watch` threw. Giving up does not stop the child. */
  async ask<Reply>(request: object, { signal, isReply = () => true, watch }: Asking = {}): Promise<Reply> {
    signal?.throwIfAborted();
    if (!this.alive) throw await this.ended;
    let forget = () => {};
    return new Promise<Reply>((resolve, reject) => {
      const guarded = (check: (message: never) => unknown) => (message?: unknown) => {
        try {
          check(message as never);
        } catch (error) {
          reject(error);
        }
      };
      const hear = guarded((message) => isReply(message) && resolve(message));
      const abort = () => reject(signal?.reason);
      const timer = watch && setInterval(guarded(watch), WATCH_MS).unref();
      this.#events.on('message', hear).on('end', reject);
      signal?.addEventListener('abort', abort);
      forget = () => {
        clearInterval(timer);
        this.#events.off('message', hear).off('end', reject);
        signal?.removeEventListener('abort', abort);
      };
      this.send(request);
    }).finally(() => forget());
  }

  stop(): void {
    this.alive = false;
    this.kill();
  }
}

/** Lends children out, and keeps those that come back for a while, since starting one is slow. */
export class Pool<State> {
  readonly #idle = new Map<Child, { key: string; state: State; timer: NodeJS.Timeout }>();

  constructor(
    private readonly idleMs: number,
    private mostIdle = Infinity,
  ) {}

  /** A child is used again only for the same key. One whose work throws is stopped. */
  async use<Result>(
    key: string,
    start: () => [Child, State],
    work: (child: Child, state: State) => Promise<Result>,
  ): Promise<Result> {
    for (const [child, idle] of this.#idle) if (idle.key !== key || !child.alive) this.#remove(child).stop();
    const [spare, kept] = [...this.#idle].at(-1) ?? [];
    const [child, state] = spare && kept ? [this.#remove(spare), kept.state] : start();
    try {
      const result = await work(child, state);
      this.#idle.set(child, { key, state, timer: setTimeout(() => this.#remove(child).stop(), this.idleMs).unref() });
      this.#trim();
      return result;
    } catch (error) {
      child.stop();
      throw error;
    }
  }

  /** Children that are at work are stopped when they come back. */
  close(): void {
    this.mostIdle = 0;
    this.#trim();
  }

  #trim(): void {
    for (const child of this.#idle.keys()) if (this.#idle.size > this.mostIdle) this.#remove(child).stop();
  }

  #remove(child: Child): Child {
    clearTimeout(this.#idle.get(child)?.timer);
    this.#idle.delete(child);
    return child;
  }
}

interface Running {
  signal: AbortSignal;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: AsyncIterable<string> | string[];
  /** Throws if the program failed, or could not start. */
  check(ended: Ended): void;
}

/** What another program prints. Leaving the loop stops it. */
export async function* runProgram(command: string, args: string[], running: Running): AsyncGenerator<Buffer> {
  const { signal, cwd, env, input = [], check } = running;
  signal.throwIfAborted();
  const child = spawn(command, args, { signal, cwd, env });
  const ended = new Promise<Ended['status']>((resolve) => {
    child.on('close', (status, killedBy) => resolve(status ?? killedBy));
    child.on('error', (error: NodeJS.ErrnoException) => resolve(error.code));
  });
  // It may end before it has read everything. Its exit status tells of any real failure.
  pipeline(input, child.stdin).catch(() => {});
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = head(complaint + text, MAX_COMPLAINT_CHARS);
  });
  try {
    yield* child.stdout;
    const status = await ended;
    signal.throwIfAborted();
    check(new Ended(status, complaint.trim()));
  } finally {
    child.kill();
  }
}
