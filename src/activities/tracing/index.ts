// Reads OpenTelemetry's standard variables. The SDK is loaded only if they switch tracing on.

import { readSetting, readSwitch } from '../../platform/environment.js';
import { DoggedError } from '../../schema/errors.js';
import type { Tracing } from './tracing.js';

export type { Tracing };

const EXPORTERS = new Map([
  ['http/protobuf', () => import('@opentelemetry/exporter-trace-otlp-proto')],
  ['http/json', () => import('@opentelemetry/exporter-trace-otlp-http')],
]);

/** A worker that stops waits for its last export, so a dead collector is given up sooner than the SDK's 10 s. */
const EXPORT_TIMEOUT_MS = 2000;

/** The variable for traces wins over the one for all signals. */
function otlpSetting(suffix: string): { name: string; value: string } | undefined {
  return [`OTEL_EXPORTER_OTLP_TRACES_${suffix}`, `OTEL_EXPORTER_OTLP_${suffix}`]
    .map((name) => ({ name, value: readSetting(process.env, name) ?? '' }))
    .find(({ value }) => value);
}

function isOn(): boolean {
  const exporters = readSetting(process.env, 'OTEL_TRACES_EXPORTER');
  const asked = exporters ? /\botlp\b/i.test(exporters) : otlpSetting('ENDPOINT') !== undefined;
  return asked && !readSwitch(process.env, 'OTEL_SDK_DISABLED');
}

export async function openTracing(): Promise<Tracing | undefined> {
  if (!isOn()) return undefined;
  const endpoint = otlpSetting('ENDPOINT');
  // The SDK would fall back to its default address without a word. The value can hold a password, so it is not shown.
  if (endpoint && !/^https?:$/.test(URL.parse(endpoint.value)?.protocol ?? '')) {
    throw new DoggedError('usage', `${endpoint.name} must be a URL such as http://localhost:4318.`);
  }
  const protocol = otlpSetting('PROTOCOL');
  const loadExporter = EXPORTERS.get(protocol?.value.toLowerCase() ?? 'http/protobuf');
  if (!loadExporter) {
    throw new DoggedError(
      'usage',
      `${protocol?.name} is ${JSON.stringify(protocol?.value)}, but traces can be sent only as http/protobuf or ` +
        "http/json. Use the collector's HTTP port, usually 4318, or set OTEL_TRACES_EXPORTER=none.",
    );
  }
  const [{ OTLPTraceExporter }, { Spans, Tracing }] = await Promise.all([loadExporter(), import('./tracing.js')]);
  const timeoutMillis = otlpSetting('TIMEOUT') ? undefined : EXPORT_TIMEOUT_MS;
  return new Tracing(new Spans(new OTLPTraceExporter({ timeoutMillis })));
}
