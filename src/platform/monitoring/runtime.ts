// Temporal's `Runtime`, of which a process has one. Its metrics come from an exporter inside the native library.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { Runtime, type RuntimeOptions } from '@temporalio/worker';

const SCRAPE_MS = 5000;

/** The exporter cannot say which port it was given, so one is found for it. */
async function freeLoopbackAddress(): Promise<string> {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return `127.0.0.1:${port}`;
}

/** A runtime that the user's code has installed, or made by opening a connection, stays as it is. */
export async function installRuntimeUnlessPresent(options: RuntimeOptions, { withMetrics = false }): Promise<void> {
  const metrics = withMetrics ? { prometheus: { bindAddress: await freeLoopbackAddress() } } : undefined;
  try {
    Runtime.install({ ...options, telemetryOptions: { ...options.telemetryOptions, metrics } });
  } catch (error) {
    if (Object(error).name !== 'IllegalStateError') throw error;
  }
}

const exporterOf = (runtime: Runtime) => runtime.options.runtimeOptions.metricsExporter;

export function warnIfNoMetrics(): void {
  const runtime = Runtime.instance();
  if (exporterOf(runtime)) return;
  runtime.logger.warn("/metrics lacks Temporal's metrics, as its Runtime was installed with no prometheus exporter.");
}

/** In Prometheus's format. Nothing, if the runtime sends its metrics elsewhere or nowhere. */
export async function temporalMetrics(): Promise<string> {
  const exporter = exporterOf(Runtime.instance());
  if (exporter?.type !== 'prometheus') return '';
  const request = get(`http://${exporter.socketAddr}/metrics`, {
    agent: false,
    signal: AbortSignal.timeout(SCRAPE_MS),
  });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  return text(response);
}
