import pLimit from 'p-limit';
import { untilAborted } from '../../platform/abort.js';
import { builtFile, Child, Ended, keepingAlive, Pool } from '../../platform/children.js';
import { ToolError } from '../../schema/errors.js';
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

const PROGRAM = builtFile('tools/sql/main.js');
const MAX_PROCESSES = 2;
/** Long enough for the model to write its next query. */
const IDLE_MS = 60_000;

type Loaded = { reports?: TableReport[] };

/** DuckDB is native code, so it gets a process of its own, whose death costs one call. */
function start(): [Child, Loaded] {
  const env = { TZ: 'UTC', SystemRoot: process.env.SystemRoot };
  return [
    Child.process(PROGRAM, [], { execArgv: [`--max-old-space-size=${HEAP_MB}`, '--max-semi-space-size=32'], env }),
    {},
  ];
}

function ask<Result>(database: Child, request: Request, task: string, seconds: number, signal: AbortSignal) {
  const stopped = (reason: string) => new ToolError(`${task} was stopped: ${reason}. Work on less data.`);
  const deadline = performance.now() + seconds * 1000;
  const watch = () => {
    if (performance.now() > deadline) throw stopped(`it took over ${seconds} s`);
  };
  return keepingAlive(database.ask<Reply<Result>>(request, { signal, watch })).catch((error) => {
    throw error instanceof Ended ? stopped('it ran out of memory, or the database crashed') : error;
  });
}

export interface Answer {
  reports: TableReport[];
  reply: Reply<Rows>;
}

/** Runs queries. The tables of the last one stay loaded for a while, as the next is likely to be over the same. */
export class Engine {
  readonly #inTurn = pLimit(MAX_PROCESSES);
  readonly #pool = new Pool<Loaded>(IDLE_MS, 1);

  constructor(private readonly querySeconds = QUERY_SECONDS) {}

  run(tables: TableSource[], query: string, maxChars: number, signal: AbortSignal): Promise<Answer> {
    const work = this.#inTurn(() => {
      signal.throwIfAborted();
      return this.#pool.use(JSON.stringify(tables), start, async (database, state) => {
        if (!state.reports) {
          const loaded = await ask<TableReport[]>(database, { tables }, 'Reading the tables', LOAD_SECONDS, signal);
          if ('problem' in loaded) throw new ToolError(loaded.problem);
          state.reports = loaded.result;
        }
        const reply = await ask<Rows>(database, { query, maxChars }, 'The query', this.querySeconds, signal);
        return { reports: state.reports, reply };
      });
    });
    return untilAborted(signal, work);
  }

  close(): void {
    this.#pool.close();
  }
}
