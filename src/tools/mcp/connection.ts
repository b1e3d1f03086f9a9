import { type ProtocolEra, ProtocolError, SdkHttpError } from '@modelcontextprotocol/client';
import { DoggedError } from '../../schema/errors.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import type { McpServer } from './config.js';
import { Account, SignInNeeded } from './oauth.js';
import { hideSecrets, type ListedTool, Session } from './session.js';

/** Says what can be done about a failure. It does not keep the failure itself, whose text may hold a secret. */
class Unreachable extends DoggedError {
  readonly needsSignIn: boolean;
  /** The server is there, and did not like the request. */
  readonly refused: boolean;

  constructor(message: string, error: unknown) {
    super('unavailable', message);
    // The SDK wraps what is thrown while it negotiates.
    this.needsSignIn = error instanceof SignInNeeded || Object(error).cause instanceof SignInNeeded;
    this.refused =
      error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status));
  }
}

function accountFor(server: McpServer): Account | undefined {
  if (!('url' in server) || Object.keys(server.headers ?? {}).some((name) => /^authorization$/i.test(name))) return;
  return new Account(server);
}

/** Keeps one live session with a server, shared by all calls. */
export class Connection {
  readonly name: string;
  readonly server: McpServer;
  readonly #account: Account | undefined;
  readonly #closing = new AbortController();
  #session: Session | undefined;
  #checking: Promise<Session> | undefined;

  constructor(name: string, server: McpServer) {
    this.name = name;
    this.server = server;
    this.#account = accountFor(server);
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
    // The older handshake goes first, because probing for the newer one would start every stdio server twice.
    return this.#start('legacy').catch((refusal: Unreachable) => {
      if (!refusal.refused) throw refusal;
      return this.#start('modern').catch((error: Unreachable) => {
        throw error.needsSignIn ? error : refusal;
      });
    });
  }

  async #start(era: ProtocolEra): Promise<Session> {
    if (this.#closing.signal.aborted) throw new DoggedError('unavailable', `${this.label} has been closed.`);
    const session = new Session(this.server, era, this.#account);
    this.#session = session;
    try {
      await session.start();
      return session;
    } catch (error) {
      await session.end();
      this.#session = undefined;
      throw new Unreachable(`${this.label} cannot be reached: ${session.explain(error)}.`, error);
    }
  }

  async #describe() {
    const session = await this.live();
    const tools = await session.listTools().catch((error) => {
      throw new Unreachable(`${this.label} did not list its tools: ${session.explain(error)}.`, error);
    });
    return { tools, instructions: session.instructions };
  }

  /** What the server offers. If it wants a sign-in, the user is asked for one through `onNotice`. */
  async open(onNotice: (notice: string) => void): Promise<{ tools: ListedTool[]; instructions?: string }> {
    try {
      return await this.#describe();
    } catch (error) {
      if (!this.#account || !(error as Unreachable).needsSignIn) throw error;
    }
    const show = (url: string) =>
      onNotice(`${this.label} needs you to sign in. Open this in a browser on this machine:\n${url}`);
    const { secrets } = this.#account;
    await this.#account.signIn(show, this.#closing.signal).catch((error: Error) => {
      const reason = printable(oneLine(hideSecrets(error.message, secrets), 300));
      const advice = 'Give it an Authorization header, or oauth.clientId if it does not register clients itself';
      throw new DoggedError(
        'unavailable',
        `${this.label} answers HTTP 401, and signing in failed: ${reason}. ${advice}.`,
      );
    });
    return this.#describe();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#session?.end();
  }
}
