// The Temporal server that all test files share. It behaves as the embedded one does, which has tests of its own, but
// spends no processor time on a gate, on flushing to disk or on keeping its heap small.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Connection } from '@temporalio/client';
import { DYNAMIC_CONFIG_FLAGS } from '../../dist/platform/temporal/embedded/launch.js';
import { choosePorts, LOOPBACK, locate } from '../../dist/platform/temporal/embedded/ports.js';
import { STATUS_ATTRIBUTE } from '../../dist/workflows/rules/run/progress.js';

export async function startSharedServer(cli, folder) {
  const ports = await choosePorts(undefined);
  const args = [
    ...['server', 'start-dev', `--ip=${LOOPBACK}`, `--port=${ports.port}`, `--ui-port=${ports.uiPort}`],
    ...['--db-filename=temporal.db', '--sqlite-pragma=journal_mode=WAL', '--sqlite-pragma=synchronous=OFF'],
    ...['--log-level=never', `--search-attribute=${STATUS_ATTRIBUTE.name}=Keyword`, ...DYNAMIC_CONFIG_FLAGS],
  ];
  const server = spawn(cli, args, { cwd: folder, env: { ...process.env, GOGC: '400', GOMEMLIMIT: '1500MiB' } });
  const kill = () => server.kill('SIGKILL');
  process.on('exit', kill);
  const ended = once(server, 'close');
  let output = '';
  await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (text) => {
        output += text;
        if (/UI:\s+http/.test(output)) resolve();
      });
    }
    ended.then(() => reject(new Error(`The tests' Temporal server did not start:\n${output}`)), reject);
  });

  const { address, uiUrl } = locate(ports);
  const connection = await Connection.connect({ address, connectTimeout: '60s' });
  const config = { workflowExecutionRetentionTtl: { seconds: 3650 * 86_400 } };
  await connection.workflowService.updateNamespace({ namespace: 'default', config }).finally(() => connection.close());
  return { address, uiUrl, stop: () => kill() && ended };
}
