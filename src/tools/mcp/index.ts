import { notice, type OnNotice } from '../../platform/monitoring/notices.js';
import { DoggedError } from '../../schema/errors.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import type { Tool } from '../define.js';
import { checkServers, type McpServers } from './config.js';
import { Connection } from './connection.js';
import { toolNamer } from './names.js';
import { schemaProblem } from './schema.js';
import { mcpTool, withInstructions } from './tool.js';

export { type McpServer, type McpServers, readMcpConfig } from './config.js';

interface McpOptions {
  takenNames: string[];
  /** Told of a tool that is left out, and of a sign-in that is needed. Default: standard error. */
  onNotice?: OnNotice;
}

async function openServer(connection: Connection, onNotice: OnNotice) {
  const show = (message: string) => onNotice(message, 'info');
  const { tools, instructions } = await connection.open(show).catch((error: Error) => {
    throw new DoggedError('unavailable', `${error.message} To go on without it, add "disabled": true to its settings.`);
  });
  const callable = tools
    .filter((listed) => listed.execution?.taskSupport !== 'required')
    .map((listed) => ({ server: connection.name, tool: listed.name, listed }));
  return { connection, callable, instructions };
}

/** The list is part of the cached prompt, so its order must not be left to the servers. */
const byName = (a: Tool, b: Tool) => (a.name < b.name ? -1 : 1);

/** Connects to every enabled server. If one cannot be reached, it closes the others and throws. */
export async function connectMcp(
  servers: McpServers,
  { takenNames, onNotice = notice }: McpOptions,
): Promise<{ tools: Tool[]; close(): Promise<void> }> {
  const connections = Object.entries(checkServers(servers)).map(([name, server]) => new Connection(name, server));
  const close = async () => {
    await Promise.all(connections.map((connection) => connection.close()));
  };
  const isUsable = ({ name, inputSchema }: Tool) => {
    const problem = schemaProblem(inputSchema);
    if (!problem) return true;
    const cause = printable(oneLine(problem, 300));
    onNotice(`The MCP tool ${name} is left out, as its schema is not valid: ${cause}.`, 'warn');
    return false;
  };
  try {
    const opened = await Promise.all(connections.map((connection) => openServer(connection, onNotice)));
    const toolName = toolNamer(
      opened.flatMap(({ callable }) => callable),
      takenNames,
    );
    const tools = opened.flatMap(({ connection, callable, instructions }) => {
      const own = callable.map((each) => mcpTool(toolName(each), each.listed, connection));
      const [first, ...rest] = own.filter(isUsable).sort(byName);
      return first ? [withInstructions(first, connection, instructions), ...rest] : [];
    });
    return { tools: tools.sort(byName), close };
  } catch (error) {
    await close();
    throw error;
  }
}
