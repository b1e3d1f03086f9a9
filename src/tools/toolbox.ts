import { messageOf } from '../platform/causes.js';
import { DoggedError } from '../schema/errors.js';
import { mapSchemas } from '../schema/json-schema.js';
import type { WorkerSettings } from '../schema/worker-options.js';
import { RESERVED_NAMES } from '../workflows/rules/run/protocol.js';
import type { ToolSpec } from '../workflows/rules/run/state.js';
import { calculateTool } from './calculate/tool.js';
import type { Tool } from './define.js';
import { openFileTools } from './files/index.js';
import { Root } from './files/root.js';
import { gitTools } from './git/index.js';
import type { McpServers } from './mcp/index.js';
import { viewPageTool } from './pictures/tool.js';
import { maskingSecrets } from './secrets/tool.js';
import { openSqlTool } from './sql/tool.js';
import { webTools } from './web/index.js';
import { createPolicy } from './web/policy.js';

export interface ToolboxOptions extends WorkerSettings {
  /** Your own, from `defineTool`. */
  tools?: Tool[];
  /** The `mcpServers` object of the usual JSON file. */
  mcpServers?: McpServers;
}

export interface Toolbox {
  root: Root;
  tools: Tool[];
  close(): Promise<void>;
}

/** @internal */
export function specOf({ call: _call, ...spec }: Tool): ToolSpec {
  return spec;
}

function checkOwn(tools: Tool[]): Tool[] {
  if (!Array.isArray(tools)) throw new Error('tools must be an array of tools from defineTool.');
  for (const [index, tool] of tools.entries()) {
    if (typeof tool?.call === 'function') continue;
    throw new Error(`${tool?.name ? `Tool "${tool.name}"` : `tools[${index}]`} was not made by defineTool.`);
  }
  return tools;
}

function checkNames(tools: Tool[]): string[] {
  const names = [...RESERVED_NAMES];
  for (const tool of tools) {
    if (names.includes(tool.name)) throw new Error(`The tool name "${tool.name}" is taken. Choose another.`);
    names.push(tool.name);
  }
  return names;
}

/** A server that builds a grammar from a schema, as llama.cpp does, fails on a long maxLength. Calls are still checked. */
function withoutLengthLimits(tool: Tool): Tool {
  return { ...tool, inputSchema: mapSchemas(tool.inputSchema, ({ maxLength: _limit, ...schema }) => schema) };
}

async function open(
  { root = '.', allowSecrets, tools: own = [], mcpServers, ...settings }: ToolboxOptions,
  activities: string[],
): Promise<Toolbox> {
  const folder = new Root(root, allowSecrets ?? false);
  const files = openFileTools(folder, settings);
  const sql = openSqlTool(folder);
  const closeBuiltIn = () => {
    sql.close();
    return files.close();
  };
  try {
    const viewPage = viewPageTool(folder, createPolicy(settings.allowHosts, settings.allowDomains));
    const optional = [...(await gitTools(folder)), sql.tool, viewPage].map((tool) => ({ ...tool, optional: true }));
    const builtIn = [...files.tools, ...optional, calculateTool, ...webTools(settings, allowSecrets)];
    // The user's names win, so that a new built-in tool breaks no program and no stored run.
    const users = [...checkOwn(own).map(({ name }) => name), ...activities];
    const ours = builtIn.filter(({ name }) => !users.includes(name)).map(withoutLengthLimits);
    const takenNames = checkNames([...ours, ...own]);
    const mcp = mcpServers && (await (await import('./mcp/index.js')).connectMcp(mcpServers, { takenNames }));
    const tools = [...ours, ...own, ...(mcp?.tools ?? [])].map((tool) =>
      allowSecrets ? tool : maskingSecrets(tool, { fillsPage: ours.includes(tool) }),
    );
    return { root: folder, tools, close: async () => mcp?.close().finally(closeBuiltIn) ?? closeBuiltIn() };
  } catch (error) {
    await closeBuiltIn();
    throw error;
  }
}

/** Every tool that a worker serves. Anything wrong with one is a usage error, now rather than in a run. */
export function openToolbox(options: ToolboxOptions, usersActivities: object = {}): Promise<Toolbox> {
  return open(options, Object.keys(usersActivities)).catch((cause) => {
    throw cause instanceof DoggedError
      ? cause
      : new DoggedError('usage', cause?.message ?? messageOf(cause), { cause });
  });
}
