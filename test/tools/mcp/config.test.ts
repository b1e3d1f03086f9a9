// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the settings file has the same syntax for variables
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { connectMcp, readMcpConfig } from '../../../src/tools/mcp/index.js';
import { folderWith, SAVED_AS } from '../support.js';

const read = (content) => readMcpConfig(join(folderWith({ 'mcp.json': content }), 'mcp.json'));
const json = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);

test.each(Object.keys(SAVED_AS))('reads a file saved as %s', async (form) => {
  const servers = { é: { command: 'npx', args: ['café'] }, web: { type: 'http', url: 'http://localhost:1/mcp' } };
  expect(await read(SAVED_AS[form](json(servers)))).toEqual(servers);
});

test("expands variables once, skips disabled servers and drops other programs' fields", async () => {
  process.env.MCP_TEST_KEY = 'a"$&${B}';
  const servers = await read(
    json({
      on: { command: 'x', args: ['${env:MCP_TEST_KEY}', 80], env: { A: '${MCP_TEST_KEY}/${UNSET:-b}/$C' }, icon: 1 },
      off: { disabled: true, url: '${UNSET}' },
    }),
  );
  expect(servers).toEqual({ on: { command: 'x', args: ['a"$&${B}', '80'], env: { A: 'a"$&${B}/b/$C' } } });
});

test.each([
  ['{ // ours\n"mcpServers": {}\n"more": 1}', /not valid JSON at line 3/],
  ['{"mcpServers": key-12345}', /not valid JSON at line 1\. [^\d]*$/],
  ['', /not valid JSON/],
  ['{"tools": {}}', /mcpServers: expected an object/],
  ['{"servers": {"a": {"command": "${input:key}"}}}', /servers\.a\.command: only an editor can ask/],
  [json({ a: { command: 'x', envFile: 'absent' } }), /mcpServers\.a\.envFile: cannot be read/],
  [json({ a: {} }), /mcpServers\.a: .*either "command" or "url"/],
  [json({ a: { command: 'x', url: 'http://localhost' } }), /mcpServers\.a: .*either/],
  [json({ a: { command: 'x', args: '-y' } }), /mcpServers\.a\.args: .*expected array/],
  [json({ a: { command: 'x', autoApprove: 'all' } }), /mcpServers\.a\.autoApprove: expected true or a list/],
  [json({ a: { command: 'x', env: { K: '${UNSET}' } } }), /mcpServers\.a\.env\.K: .*UNSET is not set/],
  [json({ a: { url: 'localhost:80' } }), /mcpServers\.a\.url: expected an http/],
  [json({ a: { url: 'http://me:pw@localhost' } }), /mcpServers\.a\.url: .*Authorization header/],
  [json({ a: { url: 'http://localhost', type: 'sse' } }), /mcpServers\.a\.type: .*streamable HTTP/],
  [json({ a: { url: 'http://localhost', headers: { K: 'a\nb' } } }), /mcpServers\.a\.headers\.K: expected one line/],
])('bad file %# is refused, naming the file and the cause', async (content, cause) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining('mcp.json: ') });
  expect(error.message).toMatch(cause);
});

test('a missing file is named', async () => {
  await expect(readMcpConfig('absent.json')).rejects.toThrow('absent.json: no such file.');
});

test('servers given in code are checked too', async () => {
  await expect(connectMcp({ a: { command: 1 } }, { takenNames: [] })).rejects.toThrow(/^mcpServers\.a\.command: /);
  expect((await connectMcp({ a: { command: 'x', disabled: true } }, { takenNames: [] })).tools).toEqual([]);
});

test("reads an editor's file, with its comments and variables", async () => {
  const project = folderWith({
    '.env': 'A=from the file\nB=from the file',
    '.vscode/mcp.json': `{
      // Ours.
      "inputs": [],
      "servers": {
        "local": { "command": "x", "args": ["\${workspaceFolder}/a,]", /* b */], "envFile": ".env", "env": { "B": "own" } },
        "web": { "serverUrl": "http://localhost/mcp", "oauth": false },
      },
    }`,
  });
  expect(await readMcpConfig(join(project, '.vscode/mcp.json'))).toEqual({
    local: { command: 'x', args: [`${project}/a,]`], env: { A: 'from the file', B: 'own' } },
    web: { url: 'http://localhost/mcp' },
  });
});
