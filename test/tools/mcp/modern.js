// The answers of a server that speaks only MCP 2026-07-28: no initialize, no ping, and the version in every request.
const VERSION = '2026-07-28';
const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
const cache = { ttlMs: 0, cacheScope: 'private' };

export function answerModern({ id, method, params }, headers = {}) {
  const reply = (body) => ({ jsonrpc: '2.0', id, ...body });
  const complete = (result) => reply({ result: { resultType: 'complete', ...result } });
  const requested = params?._meta?.['io.modelcontextprotocol/protocolVersion'] ?? params?.protocolVersion;
  if (requested !== VERSION) {
    return reply({
      error: { code: -32022, message: 'Unsupported protocol version', data: { supported: [VERSION], requested } },
    });
  }
  if (method === 'server/discover') {
    return complete({
      ...cache,
      supportedVersions: [VERSION],
      capabilities: { tools: {} },
      instructions: 'Ask politely.',
    });
  }
  if (method === 'tools/list')
    return complete({ ...cache, tools: [{ name: 'who', inputSchema, annotations: { readOnlyHint: true } }] });
  if (method !== 'tools/call') return reply({ error: { code: -32601, message: 'Method not found' } });
  const seen = { pid: process.pid, region: headers['mcp-param-region'], authorization: headers.authorization };
  return complete({ content: [{ type: 'text', text: JSON.stringify(seen) }] });
}
