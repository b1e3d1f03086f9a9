import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { checkProtection } from '../../../../src/platform/temporal/embedded/protection.js';
import { startServer, stopServer } from '../../../../src/platform/temporal/embedded/server.js';
import { scratchFolders, writeScript } from '../scratch.js';

const scratch = scratchFolders();
const run = promisify(execFile);
const works = (program, ...args) => spawnSync(program, args).status === 0;
const testIf = (can, need) => (name, body) => (can ? test(name, body) : test.skip(`${name} (needs ${need})`, body));
const asRoot = testIf(process.platform === 'linux' && process.getuid() === 0, 'root on Linux');
const onLinux = testIf(process.platform === 'linux', 'Linux');

const PATHS = [
  { name: 'unshare', isolated: true, broken: ['bwrap'], can: works('unshare', '-Urn', 'true') },
  {
    name: 'bubblewrap',
    isolated: true,
    broken: ['unshare'],
    can: works('bwrap', '--dev-bind', '/', '/', '--unshare-net', 'true'),
  },
  { name: 'no namespace', isolated: false, broken: ['unshare', 'bwrap'], can: true },
];

/** Prints how many bytes a port answers to the opening of HTTP/2, which both doors answer if they let it in. */
const KNOCK = `
  let bytes = 0;
  const socket = require('net').connect(process.argv[2], process.argv[1]);
  socket.write('PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n');
  socket.on('data', (data) => { bytes += data.length; socket.destroy(); });
  socket.on('error', () => {}).on('close', () => console.log(bytes));`;

async function isAnswered(host, port, uid) {
  const options = { uid, gid: uid, cwd: '/', env: {} };
  // The second account may not be able to reach the folder that holds Node.
  return Number((await run('/proc/self/exe', ['-e', KNOCK, host, port], options)).stdout) > 0;
}

/** What a process listens on, as far as this machine's other programs can see. */
function listeners(pid) {
  const sockets = readdirSync(`/proc/${pid}/fd`)
    .map((fd) => `/proc/${pid}/fd/${fd}`)
    .filter(existsSync)
    .map((path) => readlinkSync(path));
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((path) => readFileSync(path, 'utf8'));
  const rows = tables.flatMap((table) => table.split('\n').map((line) => line.trim().split(/\s+/)));
  return rows
    .filter((row) => row[3] === '0A' && sockets.includes(`socket:[${row[9]}]`))
    .map((row) => row[1].split(':'))
    .map(([host, port]) => `${Buffer.from(host, 'hex').reverse().join('.')}:${Number.parseInt(port, 16)}`);
}

async function ask(url, options, body) {
  const sent = request(url, options).end(body);
  const [answer] = await once(sent, 'response');
  await once(answer.resume(), 'end');
  return { status: answer.statusCode, reused: sent.reusedSocket };
}

for (const { name, isolated, broken, can } of PATHS) {
  (can ? describe : describe.skip)(can ? `with ${name}` : `with ${name} (which does not work here)`, () => {
    const programs = scratch();
    for (const program of broken) writeScript(programs, program, 'exit 1');
    const PATH = programs + delimiter + process.env.PATH;
    const env = { ...process.env, PATH, DOGGED_HOME: scratch(), DOGGED_TRUST_LOCAL_USERS: isolated ? '0' : '1' };
    const temporal = (...args) => run(env.TEST_TEMPORAL_CLI, ['workflow', ...args, '--address', server.address]);
    let server;
    let record;
    beforeAll(async () => {
      server = await startServer({ env });
      record = JSON.parse(readFileSync(join(env.DOGGED_HOME, 'temporal/server.json'), 'utf8'));
    });
    afterAll(() => stopServer(env));

    test("the owner's temporal command works, and doctor names the protection", async () => {
      await temporal('start', '--type', 'any', '--task-queue', 'board-papers', '--workflow-id', 'mine');
      expect((await temporal('describe', '--workflow-id', 'mine')).stdout).toContain('board-papers');
      expect(record.isolated).toBe(isolated);
      const { detail } = await checkProtection(record.isolated, env);
      expect(detail).toContain(isolated ? 'only your account' : 'no network namespace');
    });

    asRoot('a second account is refused at both doors, from IPv4 and IPv6 sockets', async () => {
      for (const host of existsSync('/proc/net/tcp6') ? ['127.0.0.1', '::ffff:127.0.0.1'] : ['127.0.0.1']) {
        for (const port of [record.port, record.uiPort]) {
          expect(await Promise.all([0, 65_534].map((uid) => isAnswered(host, port, uid)))).toEqual([true, false]);
        }
      }
    });

    test('each request to the UI on one connection is checked for its Host and Origin', async () => {
      const agent = new Agent({ keepAlive: true, maxSockets: 1 });
      const get = (headers) => ask(`${server.uiUrl}/api/v1/namespaces`, { agent, headers });
      expect((await get({})).status).toBe(200);
      for (const [headers, status] of [
        [{ host: `evil.example:${record.uiPort}` }, 403],
        [{ host: 'evil.example', origin: 'http://evil.example' }, 403],
        [{ host: '127.0.0.1.evil.example' }, 403],
        [{ origin: 'https://evil.example' }, 403],
        [{ origin: 'http://127.0.0.1:1' }, 403],
        [{ origin: 'null' }, 403],
        [{ origin: server.uiUrl }, 200],
        [{ host: 'localhost:9000', origin: 'http://localhost:9000' }, 200],
      ]) {
        expect({ headers, ...(await get(headers)) }).toEqual({ headers, status, reused: true });
      }
      agent.destroy();
    });

    test('connections that are reset or send nonsense do not end the gate', async () => {
      for (const port of [record.port, record.uiPort]) {
        const [reset, rude] = [connect(port, '127.0.0.1'), connect(port, '127.0.0.1')];
        reset.on('connect', () => reset.resetAndDestroy());
        await once(rude.end('\0'.repeat(100)).resume(), 'close').catch(() => {});
      }
      expect((await fetch(server.uiUrl)).status).toBe(200);
    });

    onLinux(isolated ? 'no other port is open' : 'no other port gives a web page anything', async () => {
      expect(listeners(record.gatePid).sort()).toEqual([server.address, new URL(server.uiUrl).host].sort());
      const outcomes = [];
      for (const address of listeners(server.pid)) {
        expect(address).toMatch(/^127\./);
        // Node's fetch keeps to the same list of barred ports as browsers do.
        const post = { method: 'POST', body: '{"workflowType":{"name":"any"},"taskQueue":{"name":"any"}}' };
        const answer = await fetch(`http://${address}/api/v1/namespaces/default/workflows/forged`, post).catch(
          (e) => e,
        );
        outcomes.push(answer.status ?? (answer.cause.message === 'bad port' ? 'barred' : 'not HTTP'));
        if (answer.status === 404)
          expect(await (await fetch(`http://${address}/metrics`)).text()).not.toContain('board');
      }
      expect(new Set(outcomes)).toEqual(new Set(isolated ? [] : [403, 404, 'barred', 'not HTTP']));
      await expect(temporal('describe', '--workflow-id', 'forged')).rejects.toThrow('not found');
    });
  });
}
