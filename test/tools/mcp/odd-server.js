// A stdio MCP server with the quirks that real ones have. It notes each call in the file that LOG names.
import { appendFileSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { LOG, BROKEN_IF, MODE, TOKEN } = process.env;
if (BROKEN_IF && existsSync(BROKEN_IF)) {
  console.error(`\u001b[2Jbad token ${TOKEN}`);
  process.exit(1);
}

const readOnly = { annotations: { readOnlyHint: true }, inputSchema: { type: 'object' } };
const tools = [
  ...['a.b', 'a_b', 'a b', '天気', `${'long'.repeat(20)}1`, `${'long'.repeat(20)}2`, 'b__c', 'c', 'c'].map((name) => ({
    name,
    ...readOnly,
  })),
  { name: 'read', ...readOnly, annotations: { readOnlyHint: true, openWorldHint: true } },
  { name: 'write', inputSchema: { type: 'object' } },
  { name: 'query', inputSchema: { anyOf: [{ properties: { $filter: { type: 'string' } }, required: ['$filter'] }] } },
];
if (MODE === 'invalid') tools.push({ name: 'bad', inputSchema: { properties: { a: { type: 'datetime' } } } });
if (MODE === 'reversed') tools.reverse();

function call({ name, arguments: args }) {
  if (LOG) appendFileSync(LOG, `${name}\n`);
  if (args.crash) process.exit(1);
  if (args.freeze) for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  return (
    args.reply ?? { result: { content: [{ type: 'text', text: JSON.stringify({ name, args, pid: process.pid }) }] } }
  );
}

function answer({ method, params }) {
  if (method === 'initialize') {
    const serverInfo = { name: 'odd', version: '1' };
    return {
      result: {
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo,
        instructions: 'Read first.',
      },
    };
  }
  if (method === 'tools/call') return call(params);
  if (method !== 'tools/list') return { error: { code: -32601, message: 'Method not found' } };
  if (MODE === 'empty cursor')
    return { result: params?.cursor === '' ? { tools: tools.slice(2) } : { tools: tools.slice(0, 2), nextCursor: '' } };
  if (MODE === 'empty cursor at the end') return { result: { tools, nextCursor: '' } };
  const from = Number(params?.cursor ?? 0);
  const more = MODE === 'endless' || from + 2 < tools.length;
  return { result: { tools: tools.slice(from, from + 2), nextCursor: more ? String(from + 2) : undefined } };
}

console.log('Listening on stdio');
// More than a pipe holds: a client that does not drain it leaves the server stuck.
process.stderr.write('chatter\n'.repeat(50_000));
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id: request.id, ...answer(request) }));
}
