// What editors' MCP files have beyond the plain format.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { isObject, type JsonObject } from '../../../core/json-schema.js';

/** The servers of a file, and the key that they are under. */
export function findServers(config: unknown): { key: string; servers: unknown } {
  const { mcpServers, servers, mcp } = isObject(config) ? config : ({} as JsonObject);
  if (mcpServers === undefined && servers !== undefined) return { key: 'servers', servers };
  if (mcpServers === undefined && isObject(mcp)) return { key: 'mcp.servers', servers: mcp.servers };
  return { key: 'mcpServers', servers: mcpServers };
}

/** The project is the folder that holds the file, or that holds its `.vscode` or the like. */
export function editorVariables(path: string): Map<string, string> {
  const folder = dirname(resolve(path));
  const workspaceFolder = basename(folder).startsWith('.') ? dirname(folder) : folder;
  const variables = { workspaceFolder, workspaceFolderBasename: basename(workspaceFolder), userHome: homedir() };
  return new Map(Object.entries({ ...variables, pathSeparator: sep, '/': sep }));
}

/** A server's settings under the usual names. Throws the file system's error if its `envFile` cannot be read. */
export function toUsualSettings(server: unknown, workspaceFolder: string): unknown {
  if (!isObject(server)) return server;
  const url = server.url ?? (server.command === undefined ? (server.serverUrl ?? server.httpUrl) : undefined);
  if (url !== undefined) return { ...server, url };
  if (typeof server.envFile !== 'string') return server;
  const fromFile = parseEnv(readFileSync(resolve(workspaceFolder, server.envFile), 'utf8'));
  return { ...server, env: { ...fromFile, ...Object(server.env) } };
}
