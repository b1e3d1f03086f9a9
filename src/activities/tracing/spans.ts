import { ROOT_CONTEXT, type Span, type SpanOptions, TraceFlags, type Tracer, trace } from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import { Runtime } from '@temporalio/worker';
import { messageOf } from '../../platform/causes.js';
import type { TraceLink } from '../../workflows/rules/run/state.js';

const NAME = 'dogged';
/** A worker that is killed loses the spans that it has not sent, so they wait less than the SDK's 5 s. */
const BATCH_DELAY_MS = 500;

/** Says once for each outage that spans are being dropped. The SDK itself says nothing. */
function reporting(exporter: SpanExporter): SpanExporter {
  let failing = false;
  return {
    shutdown: () => exporter.shutdown(),
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !failing) Runtime.instance().logger.warn(`Traces are lost: ${messageOf(result.error)}`);
        failing = result.error !== undefined;
        done(result);
      }),
  };
}

/** A private tracer for spans whose parents live in a run's state rather than in this process. */
export class Spans {
  private readonly provider: BasicTracerProvider;
  private readonly tracer: Tracer;
  /** Exports nothing. It draws ids, and applies OTEL_TRACES_SAMPLER once for a whole run. */
  private readonly sampler = new BasicTracerProvider().getTracer(NAME);
  private chosen: Partial<TraceLink> = {};

  constructor(exporter: SpanExporter) {
    const random = new RandomIdGenerator();
    const scheduledDelayMillis = process.env.OTEL_BSP_SCHEDULE_DELAY ? undefined : BATCH_DELAY_MS;
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': NAME }))
        .merge(detectResources({ detectors: [envDetector] })),
      sampler: new AlwaysOnSampler(),
      idGenerator: {
        generateTraceId: () => this.chosen.traceId ?? random.generateTraceId(),
        generateSpanId: () => this.chosen.spanId ?? random.generateSpanId(),
      },
      spanProcessors: [new BatchSpanProcessor(reporting(exporter), { scheduledDelayMillis })],
    });
    this.tracer = this.provider.getTracer(NAME);
  }

  /** Ids for a new run's span, unless the sampler leaves the run out. */
  newLink(): TraceLink | undefined {
    const { traceId, spanId, traceFlags } = this.sampler.startSpan(NAME, { root: true }).spanContext();
    return traceFlags === TraceFlags.SAMPLED ? { traceId, spanId } : undefined;
  }

  /** Starts a span with these ids. Without `spanId`, it gets a new one. */
  start(name: string, ids: Partial<TraceLink> & Pick<TraceLink, 'traceId'>, options: SpanOptions): Span {
    const { traceId, parentSpanId } = ids;
    const parent = parentSpanId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentSpanId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    this.chosen = ids;
    return this.tracer.startSpan(name, options, parent);
  }

  /** Sends what is left. A failure has already been reported. */
  close(): Promise<void> {
    return this.provider.shutdown().catch(() => {});
  }
}
