// The tools of an MCP server, here on the current folder. It needs the @modelcontextprotocol/server-filesystem package.
//   npx dogged run "Write an index of this folder to INDEX.md" --config examples/mcp.js
// Reading needs no approval. Writing does, since the server does not mark those tools as read-only.
import { createRequire } from 'node:module';

const filesystem = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');

/** @type {import('dogged/worker').WorkerOptions} */
export default {
  mcpServers: {
    files: { command: process.execPath, args: [filesystem, '.'] },
  },
};
