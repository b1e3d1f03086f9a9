import { createRequire } from 'node:module';
import {
  type CallToolResult,
  Client,
  type ProtocolEra,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { z } from 'zod';
import { causesOf } from '../../platform/causes.js';
import { proxyFetch } from '../../platform/network/fetch.js';
import { proxyVariables } from '../../platform/network/proxy.js';
import type { JsonObject } from '../../schema/json-schema.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import type { McpServer } from './config.js';
import type { Account } from './oauth.js';

/** A shorter value, such as a port or a flag, would turn up in other words. */
const SHORTEST_SECRET = 8;

function configuredSecrets(server: McpServer): string[] {
  return Object.values(('url' in server ? server.headers : server.env) ?? {}).flatMap((value) => value.split(/\s/));
}

/** USER:PASSWORD, as the variables that a stdio server is given spell it. */
function proxyLogins(): string[] {
  return Object.values(proxyVariables()).flatMap((value) => /^(?:\w+:\/\/)?(.+)@/.exec(value)?.[1] ?? []);
}

export function hideSecrets(text: string, secrets: Iterable<string>): string {
  const long = [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET);
  return long.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}

const { name, version } = createRequire(import.meta.url)('../../../package.json');

/** Long enough for `npx` to fetch a server. */
const START_MS = 120_000;
const PING_MS = 5000;
const GOODBYE_MS = 1000;
/** A call ends by its own signal. This is the longest that a timer can wait. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_PAGES = 1000;
const KEPT_STDERR_CHARS = 4000;

// Looser than the SDK's, which refuses a whole list over one tool's odd schema.
const toolPage = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string().nullish(),
      inputSchema: z.unknown().optional(),
      annotations: z.object({ readOnlyHint: z.unknown().optional(), openWorldHint: z.unknown().optional() }).nullish(),
      execution: z.object({ taskSupport: z.unknown().optional() }).nullish(),
    }),
  ),
  nextCursor: z.string().nullish(),
});

export type ListedTool = z.output<typeof toolPage>['tools'][number];

/** A server gets the worker's proxy, which `npx` needs too, unless it has proxy variables of its own. */
function serverEnvironment(own: Record<string, string> = {}): Record<string, string> {
  const ownNames = Object.keys(own).map((variable) => variable.toLowerCase());
  const inherited = Object.entries(proxyVariables()).filter(([variable]) => !ownNames.includes(variable.toLowerCase()));
  return { ...Object.fromEntries(inherited), ...own };
}

/** One process of a stdio server, or one session with an HTTP server. Once ended, it stays so. */
export class Session {
  readonly #server: McpServer;
  readonly #account: Account | undefined;
  readonly #client: Client;
  readonly #transport: StdioClientTransport | StreamableHTTPClientTransport;
  #stderr = '';
  #callsInFlight = 0;
  #check: Promise<boolean> | undefined;

  constructor(server: McpServer, era: ProtocolEra, account?: Account) {
    this.#server = server;
    this.#account = account;
    const mode = era === 'modern' ? 'auto' : 'legacy';
    this.#client = new Client({ name, version }, { logger: {}, versionNegotiation: { mode } });
    if ('url' in server) {
      const options = { requestInit: { headers: server.headers }, authProvider: account, fetch: proxyFetch };
      this.#transport = new StreamableHTTPClientTransport(new URL(server.url), options);
      return;
    }
    // To `env`, the transport adds only PATH, HOME and the like, so the worker's keys stay here.
    const { command, args, cwd } = server;
    const env = serverEnvironment(server.env);
    this.#transport = new StdioClientTransport({ command, args, env, cwd, stderr: 'pipe' });
    this.#transport.stderr?.on('data', (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk).slice(-KEPT_STDERR_CHARS);
    });
  }

  async start(): Promise<void> {
    await this.#client.connect(this.#transport, { timeout: START_MS });
    // When an HTTP server dies in mid-reply, the SDK reports an error but leaves the call waiting.
    if ('url' in this.#server) this.#client.onerror = () => void this.isAlive();
  }

  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  /** Pings the server, and ends the session if it is gone. */
  isAlive(): Promise<boolean> {
    this.#check ??= this.#answersPing().then(async (alive) => {
      if (alive) this.#check = undefined;
      else await this.#client.close();
      return alive;
    });
    return this.#check;
  }

  async #answersPing(): Promise<boolean> {
    try {
      // Since 2026-07-28 the protocol has no ping.
      const method = this.#client.getProtocolEra() === 'modern' ? 'discover' : 'ping';
      await this.#client[method]({ timeout: PING_MS });
      return true;
    } catch (error) {
      // A server that does one thing at a time is silent while it works, and a rate limit is an answer too.
      if (error instanceof SdkHttpError) return error.status === 429;
      const silent = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      return error instanceof ProtocolError || (silent && this.#callsInFlight > 0);
    }
  }

  async listTools(): Promise<ListedTool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const tools = new Map<string, ListedTool>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await this.#client.request({ method: 'tools/list', params: { cursor } }, toolPage).catch((error) => {
        if (cursor === '' && error instanceof ProtocolError) return toolPage.parse({ tools: [] });
        throw error;
      });
      const known = tools.size;
      for (const tool of page.tools) tools.set(tool.name, tool);
      // An empty cursor is a cursor, but some servers end their list with one, and then start it again.
      const isRepeat = page.nextCursor === '' && tools.size === known;
      if (typeof page.nextCursor !== 'string' || isRepeat || page.nextCursor === cursor) return [...tools.values()];
      cursor = page.nextCursor;
    }
    throw new Error(`its list of tools does not end within ${MAX_PAGES} pages`);
  }

  async call({ name, inputSchema }: ListedTool, args: JsonObject, signal: AbortSignal): Promise<CallToolResult> {
    this.#callsInFlight++;
    try {
      // From the schema, the SDK learns which arguments the server also wants as headers.
      const toolDefinition = { name, inputSchema: Object(inputSchema) };
      const result = await this.#client.callTool(
        { name, arguments: args },
        { signal, timeout: NO_TIMEOUT_MS, toolDefinition },
      );
      const secrets = this.#unaskedSecrets();
      return secrets.length > 0 ? JSON.parse(hideSecrets(JSON.stringify(result), secrets)) : result;
    } finally {
      this.#callsInFlight--;
    }
  }

  async end(): Promise<void> {
    this.#client.onerror = undefined;
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      // Only a courtesy, so neither a failure nor a silence holds up the end.
      const giveUp = setTimeout(() => void this.#transport.close(), GOODBYE_MS);
      await this.#transport.terminateSession().catch(() => {});
      clearTimeout(giveUp);
    }
    await this.#transport.close();
  }

  /** One line on a failure, with the server's last words, that is safe for a terminal and for a run's history. */
  explain(error: unknown): string {
    const { message, cause, code } = error as NodeJS.ErrnoException;
    let reason = cause instanceof Error && cause.message ? cause.message : message;
    reason = causesOf(error).find(({ name }) => name === 'ConnectionError')?.message ?? reason;
    if (error instanceof SdkHttpError) reason = `HTTP ${error.status}, ${reason}`;
    if (code === 'ENOENT' && 'command' in this.#server) {
      reason = `the command "${this.#server.command}"${this.#server.cwd ? ', or its cwd,' : ''} was not found`;
    }
    const lastWords = this.#redact(this.#stderr)
      .replace(/^\s+at .*/gm, '')
      .trim()
      .slice(-400)
      .toWellFormed();
    return printable(oneLine(this.#redact(reason), 300) + (lastWords && `; it printed: ${oneLine(lastWords, 400)}`));
  }

  /** What a server may repeat though the user never put it in its settings. */
  #unaskedSecrets(): string[] {
    return [...(this.#account?.secrets ?? []), ...proxyLogins()];
  }

  #redact(text: string): string {
    return hideSecrets(text, [...configuredSecrets(this.#server), ...this.#unaskedSecrets()]);
  }
}
