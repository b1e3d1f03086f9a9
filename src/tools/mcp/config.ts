import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import { type ParseError, parse } from 'jsonc-parser';
import { z } from 'zod';
import { DoggedError } from '../../schema/errors.js';
import { isObject, type JsonObject } from '../../schema/json-schema.js';
import { printable } from '../../workflows/rules/text.js';
import { BYTE_ORDER_MARK_OR_UTF8 } from '../files/content.js';

/** The servers of a file, and the key that they are under. */
function findServers(config: unknown): { key: string; servers: unknown } {
  const { mcpServers, servers, mcp } = isObject(config) ? config : ({} as JsonObject);
  if (mcpServers === undefined && servers !== undefined) return { key: 'servers', servers };
  if (mcpServers === undefined && isObject(mcp)) return { key: 'mcp.servers', servers: mcp.servers };
  return { key: 'mcpServers', servers: mcpServers };
}

/** The project is the folder that holds the file, or that holds its `.vscode` or the like. */
function editorVariables(path: string): Map<string, string> {
  const folder = dirname(resolve(path));
  const workspaceFolder = basename(folder).startsWith('.') ? dirname(folder) : folder;
  const variables = { workspaceFolder, workspaceFolderBasename: basename(workspaceFolder), userHome: homedir() };
  return new Map(Object.entries({ ...variables, pathSeparator: sep, '/': sep }));
}

/** A server's settings under the usual names. Throws the file system's error if its `envFile` cannot be read. */
function toUsualSettings(server: unknown, workspaceFolder: string): unknown {
  if (!isObject(server)) return server;
  const url = server.url ?? (server.command === undefined ? (server.serverUrl ?? server.httpUrl) : undefined);
  if (url !== undefined) return { ...server, url };
  if (typeof server.envFile !== 'string') return server;
  const fromFile = parseEnv(readFileSync(resolve(workspaceFolder, server.envFile), 'utf8'));
  return { ...server, env: { ...fromFile, ...Object(server.env) } };
}

interface CommonSettings {
  disabled?: boolean;
  /** The server's tools, under its own names for them, that run without approval. `true` means all. */
  autoApprove?: string[] | boolean;
  /** For one call. Default 60 seconds. */
  timeoutMs?: number;
}

interface StdioServer extends CommonSettings {
  type?: 'stdio';
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

export interface HttpServer extends CommonSettings {
  type?: 'http' | 'streamable-http' | 'streamableHttp';
  url: string;
  headers?: Record<string, string>;
  /** For signing in. Most servers need none of it. */
  oauth?: { clientId?: string; clientSecret?: string; scope?: string; callbackPort?: number };
}

export type McpServer = StdioServer | HttpServer;
export type McpServers = Record<string, McpServer>;

/** People leave the quotes off a port or a flag. */
const text = z.union([z.string(), z.number(), z.boolean()], { error: 'expected a string' }).transform(String);

// Other fields are dropped, not refused: one file often serves several programs.
const common = z.object({
  disabled: z.boolean().optional(),
  autoApprove: z.union([z.boolean(), z.array(z.string())], { error: 'expected true or a list of names' }).optional(),
  timeoutMs: z.number().positive().max(86_400_000).optional(),
});

const stdioServer = common.extend({
  type: z.literal('stdio', { error: 'with "command", the type is "stdio"' }).optional(),
  command: z.string().min(1),
  args: z.array(text).optional(),
  env: z.record(z.string(), text).optional(),
  cwd: z.string().optional(),
});

const oauth = z.object({
  clientId: text.optional(),
  clientSecret: text.optional(),
  scope: z.string().optional(),
  callbackPort: z.int().min(1).max(65_535).optional(),
});

const httpServer = common.extend({
  type: z
    .enum(['http', 'streamable-http', 'streamableHttp'], { error: 'with "url", only streamable HTTP ("http") works' })
    .optional(),
  url: z
    .url({ protocol: /^https?$/, error: 'expected an http:// or https:// address' })
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), 'put the user and password in an Authorization header'),
  headers: z.record(z.string(), text.pipe(z.string().regex(/^[\t -~]*$/, 'expected one line of ASCII'))).optional(),
  // Some programs take true or false here.
  oauth: z.preprocess((value) => (isObject(value) ? value : undefined), oauth.optional()).optional(),
});

type Complain = (field: PropertyKey[], problem: string) => DoggedError;

function complainer(prefix: string, key = 'mcpServers'): Complain {
  return (field, problem) => new DoggedError('usage', printable(`${prefix}${[key, ...field].join('.')}: ${problem}.`));
}

function expand(value: unknown, field: string[], variables: Map<string, string>, complain: Complain): unknown {
  const inner = (item: unknown, key: string | number) => expand(item, [...field, String(key)], variables, complain);
  if (Array.isArray(value)) return value.map(inner);
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
  if (typeof value !== 'string') return value;
  const prompt = /\$\{input:[^}]*\}/.exec(value)?.[0];
  if (prompt) throw complain(field, `only an editor can ask for ${prompt}. Use an environment variable, as \${NAME}`);
  return value.replace(/\$\{(?:env:)?(\w+|\/)(?::-([^}]*))?\}/g, (_whole, name: string, fallback?: string) => {
    const found = (fallback === undefined ? process.env[name] : process.env[name] || fallback) ?? variables.get(name);
    if (found === undefined) throw complain(field, `the environment variable ${name} is not set`);
    return found;
  });
}

function checkServer(name: string, server: unknown, complain: Complain): McpServer {
  if (!isObject(server) || (server.command === undefined) === (server.url === undefined)) {
    throw complain([name], 'expected an object with either "command" or "url"');
  }
  const checked = (server.url === undefined ? stdioServer : httpServer).safeParse(server);
  if (checked.success) return checked.data;
  const [issue] = checked.error.issues;
  throw complain([name, ...(issue?.path ?? [])], issue?.message ?? 'not valid');
}

function enabledEntries(servers: unknown, complain: Complain): [string, unknown][] {
  if (!isObject(servers)) throw complain([], 'expected an object that maps names to servers');
  return Object.entries(servers).filter(([, server]) => !(isObject(server) && server.disabled === true));
}

/** The servers that are not disabled. Throws, naming the field, if one of them is not valid. */
export function checkServers(servers: unknown, complain = complainer('')): McpServers {
  const entries = enabledEntries(servers, complain);
  return Object.fromEntries(entries.map(([name, server]) => [name, checkServer(name, server, complain)]));
}

export async function readMcpConfig(path: string): Promise<McpServers> {
  const bytes = await readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new DoggedError('usage', `${path}: ${code === 'ENOENT' ? 'no such file' : `cannot be read (${code})`}.`);
  });
  const source = decodeBuffer(bytes, BYTE_ORDER_MARK_OR_UTF8);
  // Editors allow comments and trailing commas.
  const errors: ParseError[] = [];
  const config: unknown = parse(source, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = source.slice(0, errors[0].offset).split('\n').length;
    const advice = 'Look for a stray or missing comma, or a single backslash';
    throw new DoggedError('usage', `${path}: not valid JSON at line ${line}. ${advice}.`);
  }
  const { key, servers } = findServers(config);
  const complain = complainer(`${path}: `, key);
  const variables = editorVariables(path);
  const entries = enabledEntries(servers, complain).map(([name, server]) => {
    const expanded = expand(server, [name], variables, complain);
    try {
      return [name, toUsualSettings(expanded, variables.get('workspaceFolder') ?? '.')];
    } catch (error) {
      throw complain([name, 'envFile'], `cannot be read (${(error as NodeJS.ErrnoException).code})`);
    }
  });
  return checkServers(Object.fromEntries(entries), complain);
}
