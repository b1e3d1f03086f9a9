import { readFile } from 'node:fs/promises';
import { decodeBuffer } from 'encoding-sniffer';
import { z } from 'zod';
import { DoggedError } from '../../../core/errors.js';
import { printable } from '../../../core/text.js';
import { BYTE_ORDER_MARK_OR_UTF8 } from '../files/content.js';
import { isObject } from './json.js';

interface CommonSettings {
  disabled?: boolean;
  /** The server's tools, under its own names for them, that run without approval. `true` means all. */
  autoApprove?: string[] | boolean;
  /** For one call. Default 60 seconds. */
  timeoutMs?: number;
}

export interface StdioServer extends CommonSettings {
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

const httpServer = common.extend({
  type: z
    .enum(['http', 'streamable-http', 'streamableHttp'], { error: 'with "url", only streamable HTTP ("http") works' })
    .optional(),
  url: z
    .url({ protocol: /^https?$/, error: 'expected an http:// or https:// address' })
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), 'put the user and password in an Authorization header'),
  headers: z.record(z.string(), text.pipe(z.string().regex(/^[\t -~]*$/, 'expected one line of ASCII'))).optional(),
});

type Complain = (field: PropertyKey[], problem: string) => DoggedError;

function complainer(prefix: string): Complain {
  return (field, problem) =>
    new DoggedError('usage', printable(`${prefix}${['mcpServers', ...field].join('.')}: ${problem}.`));
}

function expand(value: unknown, field: string[], complain: Complain): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, [...field, String(index)], complain));
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...field, key], complain)]),
    );
  }
  if (typeof value !== 'string') return value;
  return value.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_whole, name: string, fallback?: string) => {
    const found = fallback === undefined ? process.env[name] : process.env[name] || fallback;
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

/** The parser's own message can quote the file, and so a key in it. */
function syntaxProblem(source: string, error: Error): string {
  const position = /at position (\d+)/.exec(error.message)?.[1];
  const place = position ? ` at line ${source.slice(0, Number(position)).split('\n').length}` : '';
  return `not valid JSON${place}. Look for a comment, a stray or missing comma, or a single backslash`;
}

export async function readMcpConfig(path: string): Promise<McpServers> {
  const bytes = await readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new DoggedError('usage', `${path}: ${code === 'ENOENT' ? 'no such file' : `cannot be read (${code})`}.`);
  });
  const source = decodeBuffer(bytes, BYTE_ORDER_MARK_OR_UTF8);
  let config: unknown;
  try {
    config = JSON.parse(source);
  } catch (error) {
    throw new DoggedError('usage', `${path}: ${syntaxProblem(source, error as Error)}.`);
  }
  const complain = complainer(`${path}: `);
  const enabled = Object.fromEntries(enabledEntries(isObject(config) && config.mcpServers, complain));
  return checkServers(expand(enabled, [], complain), complain);
}
