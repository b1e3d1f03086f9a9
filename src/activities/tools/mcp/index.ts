import type { Tool } from '../define.js';
import { checkServers, type McpServers } from './config.js';
import { Connection } from './connection.js';
import { toolNamer } from './names.js';
import { mcpTool } from './tool.js';

export { type McpServer, type McpServers, readMcpConfig } from './config.js';

async function callableTools(connection: Connection) {
  const all = await connection.listTools();
  return all
    .filter((listed) => listed.execution?.taskSupport !== 'required')
    .map((listed) => ({ server: connection.name, tool: listed.name, listed, connection }));
}

/** Connects to every enabled server. If one cannot be reached, it closes the others and throws. */
export async function connectMcp(
  servers: McpServers,
  options: { takenNames: string[] },
): Promise<{ tools: Tool[]; close(): Promise<void> }> {
  const connections = Object.entries(checkServers(servers)).map(([name, server]) => new Connection(name, server));
  const close = async () => {
    await Promise.all(connections.map((connection) => connection.close()));
  };
  try {
    const found = (await Promise.all(connections.map(callableTools))).flat();
    const nameOf = toolNamer(found, options.takenNames);
    const tools = found.map((each) => mcpTool(nameOf(each), each.listed, each.connection));
    // The list is part of the cached prompt, so its order must not be left to the servers.
    return { tools: tools.sort((a, b) => (a.name < b.name ? -1 : 1)), close };
  } catch (error) {
    await close();
    throw error;
  }
}
