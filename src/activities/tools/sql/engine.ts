import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { untilAborted } from '../../abort.js';
import { ToolError } from '../define.js';
import {
  HEAP_MB,
  LOAD_SECONDS,
  QUERY_SECONDS,
  type Reply,
  type Request,
  type Rows,
  type TableReport,
  type TableSource,
} from './protocol.js';

// A process needs built JavaScript. This path leads to it from both src and dist.
const PROGRAM = fileURLToPath(new URL('../../../../dist/activities/tools/sql/main.js', import.meta.url));
const MAX_PROCESSES = 2;
/** Long enough for the model to write its next query. */
const IDLE_MS = 60_000;

/** DuckDB is native code, so it gets a process of its own, whose death costs one call. */
class DatabaseProcess {
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;
  reports?: TableReport[];

  constructor(readonly key: string) {
    this.#child = fork(PROGRAM, {
      execArgv: [`--max-old-space-size=${HEAP_MB}`],
      env: { TZ: 'UTC', SystemRoot: process.env.SystemRoot },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#ended = new Promise((resolve) => this.#child.on('exit', resolve).on('error', resolve));
    // While a call waits, its timer keeps the worker's process alive.
    this.#child.unref();
    this.#child.channel?.unref();
  }

  get alive(): boolean {
    return this.#child.connected;
  }

  async ask<Result>(request: Request, task: string, seconds: number, signal: AbortSignal): Promise<Reply<Result>> {
    let timer: NodeJS.Timeout | undefined;
    const reply = new Promise<Reply<Result>>((resolve, reject) => {
      const stop = (reason: string) => reject(new ToolError(`${task} was stopped: ${reason}. Work on less data.`));
      timer = setTimeout(stop, seconds * 1000, `it took over ${seconds} s`);
      void this.#ended.then(() => stop('it ran out of memory, or the database crashed'));
      this.#child.once('message', (message) => resolve(message as Reply<Result>)).send(request);
    });
    return untilAborted(signal, reply).finally(() => clearTimeout(timer));
  }

  stop(): void {
    this.#child.kill('SIGKILL');
  }
}

export interface Answer {
  reports: TableReport[];
  reply: Reply<Rows>;
}

/** Runs queries. The tables of the last one stay loaded for a while, as the next is likely to be over the same. */
export class Engine {
  readonly #inTurn = pLimit(MAX_PROCESSES);
  readonly #querySeconds: number;
  #idle?: { database: DatabaseProcess; timer: NodeJS.Timeout };
  #closed = false;

  constructor(querySeconds = QUERY_SECONDS) {
    this.#querySeconds = querySeconds;
  }

  run(tables: TableSource[], query: string, maxChars: number, signal: AbortSignal): Promise<Answer> {
    const work = this.#inTurn(async () => {
      signal.throwIfAborted();
      const database = this.#take(JSON.stringify(tables));
      try {
        if (!database.reports) {
          const loaded = await database.ask<TableReport[]>({ tables }, 'Reading the tables', LOAD_SECONDS, signal);
          if ('problem' in loaded) throw new ToolError(loaded.problem);
          database.reports = loaded.result;
        }
        const reply = await database.ask<Rows>({ query, maxChars }, 'The query', this.#querySeconds, signal);
        this.#keep(database);
        return { reports: database.reports, reply };
      } catch (error) {
        database.stop();
        throw error;
      }
    });
    return untilAborted(signal, work);
  }

  close(): void {
    this.#closed = true;
    this.#takeIdle()?.stop();
  }

  #takeIdle(): DatabaseProcess | undefined {
    const idle = this.#idle;
    clearTimeout(idle?.timer);
    this.#idle = undefined;
    return idle?.database;
  }

  #take(key: string): DatabaseProcess {
    const idle = this.#takeIdle();
    if (idle?.key === key && idle.alive) return idle;
    idle?.stop();
    return new DatabaseProcess(key);
  }

  #keep(database: DatabaseProcess): void {
    this.#takeIdle()?.stop();
    if (this.#closed) database.stop();
    else this.#idle = { database, timer: setTimeout(() => this.#takeIdle()?.stop(), IDLE_MS).unref() };
  }
}
