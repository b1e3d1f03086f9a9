import { DefaultLogger, Runtime } from '@temporalio/worker';

const bindAddress = process.env.EXPORTER_ADDRESS;

Runtime.install({
  logger: new DefaultLogger('INFO', ({ message }) => console.error(`my logger: ${message}`)),
  telemetryOptions: { metrics: bindAddress ? { metricPrefix: 'mine_', prometheus: { bindAddress } } : undefined },
});

export default { metricsPort: 0 };
