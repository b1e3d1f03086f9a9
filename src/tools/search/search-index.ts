import { rmSync } from 'node:fs';
import { ocrEnvironment } from '../../documents/ocr/languages.js';
import { builtFile, Child, Ended, keepingAlive } from '../../platform/children.js';
import { ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { indexFolder, vectorsFolder } from './folders.js';
import type { Embeddings } from './meaning/settings.js';
import {
  type Coverage,
  DAMAGED,
  type Found,
  type Progress,
  type Reply,
  type Request,
  type Search,
} from './protocol.js';

const PROCESS = builtFile('tools/search/process.js');
/** Without this V8 lets garbage pile up to several times what is in use. */
const NODE_FLAGS = ['--heap-growing-percent=50'];
const ATTEMPTS = 3;
/** How the process ends when its database is damaged. */
const DAMAGE: unknown[] = [DAMAGED, 'SIGABRT', 'SIGSEGV', 'SIGBUS'];

interface Waiting {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

/** A root's index, kept by a process that starts on first use and goes on building between calls. */
export class SearchIndex {
  readonly #root: string;
  /** `cause` tells why it ended, once a damaged index has been deleted. */
  #running?: { child: Child; cause: Promise<string> };
  #lastId = 0;
  #isClosed = false;
  #wasDamaged = false;

  /** Without `embeddings`, it goes by words alone. */
  constructor(
    root: string,
    readonly embeddings?: Embeddings,
  ) {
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
    this.#running?.child.stop();
    if (this.#running) await keepingAlive(this.#running.cause);
  }

  #start() {
    const folder = indexFolder(this.#root);
    const { embeddings } = this;
    const env = {
      ...process.env,
      ...ocrEnvironment(),
      DOGGED_EMBEDDINGS: embeddings?.source ?? 'off',
      DOGGED_EMBEDDINGS_MODEL: embeddings?.model,
    };
    const child = Child.process(PROCESS, [this.#root, folder], { env, execArgv: NODE_FLAGS });
    const cause = child.ended.then(({ status, message }) => {
      this.#running = undefined;
      if (DAMAGE.includes(status)) {
        // The vectors cost far more, so they go only if a new index did not help.
        const damaged = this.#wasDamaged && embeddings ? vectorsFolder(this.#root, embeddings) : folder;
        rmSync(damaged, { recursive: true, force: true });
        this.#wasDamaged = !this.#wasDamaged;
      }
      return message || `its process ended (${status})`;
    });
    return { child, cause: cause.catch(({ message }: Error) => message) };
  }

  async #request(request: Request, { signal, onProgress }: Waiting): Promise<Coverage> {
    const isReply = (reply: Reply) => {
      if ('progress' in reply) onProgress(reply.progress);
      return 'id' in reply && reply.id === request.id;
    };
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      if (this.#isClosed) throw new Error('The search index has been closed.');
      this.#running ??= this.#start();
      const { child, cause } = this.#running;
      try {
        const reply = await keepingAlive(child.ask<Extract<Reply, { id: number }>>(request, { signal, isReply }));
        if ('error' in reply) throw new ToolError(reply.error);
        return reply.result;
      } catch (error) {
        if (!(error instanceof Ended)) throw error;
        const why = await cause;
        if (attempt === ATTEMPTS) throw unavailable(why);
      }
    }
  }
}

function unavailable(cause: string): ToolError {
  return new ToolError(
    `The search index cannot be used: ${oneLine(cause, 300)}. It needs a writable cache folder (XDG_CACHE_HOME) with free space. grep works without it.`,
  );
}
