import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, on } from 'node:events';
import { rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { oneLine } from '../../../core/text.js';
import { ToolError } from '../define.js';
import { indexFolder } from './folders.js';
import {
  type Coverage,
  DAMAGED,
  type Found,
  type Progress,
  type Reply,
  type Request,
  type Search,
} from './protocol.js';

// A process needs built JavaScript. This path leads to it from both src and dist.
const PROCESS = new URL('../../../../dist/activities/tools/search/process.js', import.meta.url);
/** Without this V8 lets garbage pile up to several times what is in use. */
const NODE_FLAGS = ['--heap-growing-percent=50'];
const ATTEMPTS = 3;

type Event = Reply | { stopped: string };

export interface Waiting {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

/** A root's index, kept by a process that starts on first use and goes on building between calls. */
export class SearchIndex {
  readonly #root: string;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #child: ChildProcess | undefined;
  #lastId = 0;
  #isClosed = false;

  constructor(root: string) {
    this.#root = root;
  }

  /** Answers from what is indexed once `waitMs` is over. */
  search(search: Search, waiting: Waiting): Promise<Found> {
    return this.#request({ id: ++this.#lastId, search }, waiting) as Promise<Found>;
  }

  /** Resolves when the index is up to date. */
  build(waiting: Waiting): Promise<Coverage> {
    return this.#request({ id: ++this.#lastId }, waiting);
  }

  /** What has been indexed so far is kept. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const child = this.#child;
    if (!child) return;
    child.ref();
    await new Promise((resolve) => child.on('close', resolve).kill('SIGKILL'));
  }

  #start(): ChildProcess {
    const folder = indexFolder(this.#root);
    const child = fork(PROCESS, [this.#root, folder], {
      env: process.env,
      execArgv: NODE_FLAGS,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let complaint = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      complaint = text;
    });
    child.on('message', (reply) => this.#events.emit('event', reply));
    child.on('error', ({ message }) => {
      complaint ||= message;
    });
    child.on('close', (status, killedBy) => {
      this.#child = undefined;
      try {
        const crashed = killedBy === 'SIGABRT' || killedBy === 'SIGSEGV' || killedBy === 'SIGBUS';
        if (status === DAMAGED || crashed) rmSync(folder, { recursive: true, force: true });
      } catch (error) {
        complaint = (error as Error).message;
      }
      this.#events.emit('event', { stopped: complaint || `its process ended (${status ?? killedBy})` });
    });
    for (const handle of [child, child.channel, child.stderr as Socket | null]) handle?.unref();
    return child;
  }

  #send(request: Request): void {
    if (this.#isClosed) throw new Error('The search index has been closed.');
    this.#child ??= this.#start();
    this.#child.send(request);
  }

  async #request(request: Request, { signal, onProgress }: Waiting): Promise<Coverage> {
    const events = on(this.#events, 'event', { signal }) as AsyncIterableIterator<[Event]>;
    // The index process keeps this one alive only while a call waits for it.
    const keepAlive = setInterval(() => {}, 60_000);
    try {
      let attempts = 1;
      this.#send(request);
      for await (const [event] of events) {
        if ('progress' in event) onProgress(event.progress);
        else if ('stopped' in event) {
          if (attempts++ === ATTEMPTS) throw unavailable(event.stopped);
          this.#send(request);
        } else if (event.id === request.id) {
          if ('error' in event) throw new ToolError(event.error);
          return event.result;
        }
      }
      throw signal.reason;
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      clearInterval(keepAlive);
      await events.return?.();
    }
  }
}

function unavailable(cause: string): ToolError {
  return new ToolError(
    `The search index cannot be used: ${oneLine(cause, 300)}. It needs a writable cache folder (XDG_CACHE_HOME) with free space. grep works without it.`,
  );
}
