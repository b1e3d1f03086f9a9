import { DefaultLogger, Runtime } from '@temporalio/worker';

Runtime.install({
  logger: new DefaultLogger('INFO', ({ message }) => console.error(`my logger: ${message}`)),
  telemetryOptions: { metrics: { metricPrefix: 'mine_', prometheus: { bindAddress: process.env.EXPORTER_ADDRESS } } },
});

export default { metricsPort: 0 };
