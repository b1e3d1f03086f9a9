import { DoggedError } from '../../../core/errors.js';
import { printable } from '../../../core/text.js';
import type { McpServer } from './config.js';
import { type ListedTool, Session } from './session.js';

/** Keeps one live session with a server, shared by all calls. */
export class Connection {
  readonly name: string;
  readonly server: McpServer;
  #session: Session | undefined;
  #checking: Promise<Session> | undefined;
  #closed = false;

  constructor(name: string, server: McpServer) {
    this.name = name;
    this.server = server;
  }

  get label(): string {
    return `MCP server "${printable(this.name)}"`;
  }

  /**
   * A session that has just answered, so that a call with side effects is not lost on a server that died earlier.
   * Throws `DoggedError` if there is none to be had.
   */
  live(): Promise<Session> {
    this.#checking ??= this.#revive().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #revive(): Promise<Session> {
    if (this.#session && (await this.#session.isAlive())) return this.#session;
    if (this.#closed) throw new DoggedError('unavailable', `${this.label} has been closed.`);
    const session = new Session(this.server);
    this.#session = session;
    try {
      await session.start();
      return session;
    } catch (error) {
      await session.end();
      this.#session = undefined;
      throw new DoggedError('unavailable', `${this.label} cannot be reached: ${session.explain(error)}.`);
    }
  }

  async listTools(): Promise<ListedTool[]> {
    const session = await this.live();
    return session.listTools().catch((error) => {
      throw new DoggedError('unavailable', `${this.label} did not list its tools: ${session.explain(error)}.`);
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#session?.end();
  }
}
