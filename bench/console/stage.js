// An embedded Temporal server, a scripted model, and `dogged serve` in a process of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { connect } from '../../dist/client.js';
import { startServer, stopServer } from '../../dist/platform/temporal/embedded/server.js';
import { startScriptedModel } from '../../dist/testing/index.js';
import { scriptOf } from '../workload.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const TOOLS = fileURLToPath(new URL('../tools.js', import.meta.url));
const TASK_QUEUE = 'console-bench';
const TOKEN = 'console-bench';

export async function openStage(home) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|TEMPORAL|OTEL)_/.test(name));
  const env = { ...Object.fromEntries(inherited), DOGGED_HOME: home, DOGGED_TOKEN: TOKEN };
  const root = join(home, 'root');
  mkdirSync(root, { recursive: true });
  const { address } = await startServer({ env, onNotice: console.error });
  const client = new Client({ connection: await Connection.connect({ address }) });
  const model = await startScriptedModel(
    scriptOf((step) => stage.onStep?.(step)),
    { keepRequests: false },
  );
  const children = new Set();

  /** Runs `use` with a server that has read nothing yet. */
  async function withServer(use, { temporal = address, worker = true } = {}) {
    const flags = ['--port', '0', '--config', TOOLS, '--task-queue', TASK_QUEUE, ...(worker ? ['--worker'] : [])];
    const child = spawn(process.execPath, [MAIN, 'serve', ...flags], {
      cwd: root,
      env: { ...env, ...model.env, TEMPORAL_ADDRESS: temporal },
    });
    children.add(child);
    const [errors, exited] = [text(child.stderr), once(child, 'exit')];
    const died = async () => Promise.reject(new Error(`The server died. ${await errors}`));
    const [link] = await Promise.race([once(child.stdout, 'data'), exited.then(died)]);
    async function get(path) {
      const response = await fetch(new URL(path, `${link}`), { headers: { authorization: `Bearer ${TOKEN}` } });
      return response.ok ? response : Promise.reject(new Error(`${path}: ${await response.text()}`));
    }
    return use(get).finally(() => child.kill('SIGINT') && exited);
  }

  /** How many bytes Temporal sends to those who use the address that `use` is given. */
  async function countBytes(use) {
    const [host, port] = address.split(':');
    let bytes = 0;
    const relay = createServer({ noDelay: true }, (socket) => {
      const upstream = createConnection({ host, port, noDelay: true }).on('data', ({ length }) => {
        bytes += length;
      });
      pipeline(socket, upstream, socket, () => {});
    });
    await once(relay.listen(0, host), 'listening');
    await use(`${host}:${relay.address().port}`).finally(() => relay.close());
    return bytes;
  }

  const stage = {
    client,
    dogged: await connect({ client, taskQueue: TASK_QUEUE }),
    /** Awaited before each reply of the model. */
    onStep: undefined,
    withServer,
    countBytes,
    async close() {
      for (const child of children) child.kill('SIGKILL');
      await Promise.all([client.connection.close(), model.close(), stopServer(env)]);
    },
  };
  return stage;
}
