// A Temporal server as a user would run it: with default settings, apart from those given, and counting its requests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { findTemporalCli } from '../dist/platform/temporal/embedded/binary.js';
import { choosePorts, LOOPBACK } from '../dist/platform/temporal/embedded/ports.js';

export async function startOwnServer(settings = {}) {
  const { port, uiPort: metricsPort } = await choosePorts();
  const flags = Object.entries(settings).map(([key, value]) => `--dynamic-config-value=${key}=${value}`);
  const server = spawn(
    await findTemporalCli(),
    [
      'server',
      'start-dev',
      '--headless',
      `--ip=${LOOPBACK}`,
      `--port=${port}`,
      `--metrics-port=${metricsPort}`,
      ...flags,
    ],
    { stdio: ['ignore', 'pipe', 'ignore'] },
  );
  const exited = once(server, 'exit');
  await Promise.race([
    once(server.stdout, 'data'),
    exited.then(() => Promise.reject(new Error('Temporal did not start.'))),
  ]);
  return {
    address: `${LOOPBACK}:${port}`,
    /** How many requests of one kind clients and workers have made. */
    async requests(operation) {
      const metrics = await (await fetch(`http://${LOOPBACK}:${metricsPort}/metrics`)).text();
      const wanted = ['service_requests{', `operation="${operation}"`, 'service_name="frontend"'];
      const lines = metrics.split('\n').filter((line) => wanted.every((part) => line.includes(part)));
      return lines.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
    },
    stop: () => server.kill('SIGKILL') && exited,
  };
}
