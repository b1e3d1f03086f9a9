// Spans in OpenTelemetry's GenAI conventions. Only activities make them, so a replay repeats none.
// They hold names and numbers, and no message: an error's text can repeat a question or a tool's output.
import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  type SpanOptions,
  SpanStatusCode,
  TraceFlags,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import { Context } from '@temporalio/activity';
import { Runtime } from '@temporalio/worker';
import { messageOf } from '../../platform/causes.js';
import type { Model } from '../../schema/model.js';
import type { BuiltInContext, Tool } from '../../tools/define.js';
import { promptTokens, type Usage } from '../../workflows/rules/budget/ledger.js';
import type {
  Conclusion,
  ModelOutcome,
  ModelRequest,
  ToolOutcome,
  ToolRequest,
} from '../../workflows/rules/run/protocol.js';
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

type ModelActivity = (request: ModelRequest) => Promise<ModelOutcome>;
type ToolActivity = (request: ToolRequest) => Promise<ToolOutcome>;

const AGENT = 'dogged';

/** The conventions name the API that is spoken, whoever serves it. */
const providerAttribute = (provider: Model['provider']) => ({
  'gen_ai.provider.name': provider ? 'openai' : 'anthropic',
});

function fail(span: Span, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
}

/** Ends the span when the work settles. `failure` is its error type if the work throws. */
async function ending<Result>(span: Span, failure: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    fail(span, failure);
    throw error;
  } finally {
    span.end();
  }
}

function replyAttributes(usage: Usage, stopReason: string | null): Attributes {
  return {
    'gen_ai.response.finish_reasons': stopReason ? [stopReason] : undefined,
    'gen_ai.usage.input_tokens': promptTokens(usage),
    'gen_ai.usage.output_tokens': usage.output,
    'gen_ai.usage.cache_read.input_tokens': usage.cacheRead,
    'gen_ai.usage.cache_write.input_tokens': usage.cacheWrite,
    // Its name in earlier versions of the conventions.
    'gen_ai.usage.cache_creation.input_tokens': usage.cacheWrite,
  };
}

function common(operation: string): Attributes {
  const { workflowExecution, attempt } = Context.current().info;
  return {
    'gen_ai.operation.name': operation,
    'gen_ai.conversation.id': workflowExecution?.workflowId,
    'dogged.attempt': attempt,
  };
}

const under = ({ traceId, spanId }: TraceLink) => ({ traceId, parentSpanId: spanId });

export class Tracing {
  constructor(private readonly spans: Spans) {}

  newLink(): TraceLink | undefined {
    return this.spans.newLink();
  }

  /** The span of a whole run, made when it ends, under the id that its calls have named as their parent. */
  run({ traceId, spanId, parentSpanId, ...run }: NonNullable<Conclusion['trace']>): void {
    const attributes = {
      ...common('invoke_agent'),
      ...providerAttribute(run.provider),
      'gen_ai.agent.name': AGENT,
      'gen_ai.request.model': run.model,
      'dogged.status': run.status,
      'dogged.reason': run.reason ?? undefined,
      'dogged.steps': run.steps,
      'dogged.tokens': run.tokens,
      'dogged.usd': run.usd,
    };
    const options = { startTime: new Date(run.startedAt), attributes };
    const span = this.spans.start(`invoke_agent ${AGENT}`, { traceId, spanId, parentSpanId }, options);
    if (run.status === 'failed' || run.status === 'refused') fail(span, run.status);
    span.end();
  }

  model(activity: ModelActivity): ModelActivity {
    return (request) => {
      if (!request.trace) return activity(request);
      const span = this.chat(
        request.trace,
        { id: request.model, provider: request.provider },
        request.kind,
        request.plan.maxTokens,
      );
      return ending(span, 'unavailable', async () => {
        const outcome = await activity(request);
        span.setAttribute('dogged.usd', outcome.spend.usd);
        if (outcome.kind === 'reply') span.setAttributes(replyAttributes(outcome.spend, outcome.stopReason));
        else fail(span, outcome.kind === 'blocked' ? outcome.reason : outcome.kind);
        return outcome;
      });
    };
  }

  /** `activityOf` is given a tool whose use of the helper model is traced too. */
  tool(tool: Tool, activityOf: (tool: Tool) => ToolActivity): ToolActivity {
    return (request) => {
      if (!request.trace) return activityOf(tool)(request);
      const attributes = {
        ...common('execute_tool'),
        'gen_ai.tool.name': tool.name,
        'gen_ai.tool.type': 'function',
        'gen_ai.tool.call.id': request.call,
      };
      const span = this.spans.start(`execute_tool ${tool.name}`, under(request.trace), { attributes });
      const call: Tool['call'] = (args, context) =>
        tool.call(args, { ...context, askHelper: this.helper(span, request, context.askHelper) });
      return ending(span, 'retried', async () => {
        const outcome = await activityOf({ ...tool, call })(request);
        span.setAttributes({ 'dogged.usd': outcome.spend?.usd });
        if ('error' in outcome) fail(span, 'tool_error');
        return outcome;
      });
    };
  }

  close(): Promise<void> {
    return this.spans.close();
  }

  private helper(parent: Span, { helper }: ToolRequest, ask: BuiltInContext['askHelper']): typeof ask {
    if (!helper) return ask;
    return (request) => {
      const span = this.chat(parent.spanContext(), helper.model, 'helper', request.maxTokens);
      return ending(span, 'unavailable', async () => {
        const reply = await ask(request);
        span.setAttributes(replyAttributes(reply.usage, reply.stopReason));
        return reply;
      });
    };
  }

  private chat(parent: TraceLink, model: Pick<Model, 'id' | 'provider'>, kind: string, maxTokens: number): Span {
    const attributes = {
      ...common('chat'),
      ...providerAttribute(model.provider),
      'gen_ai.request.model': model.id,
      'gen_ai.request.max_tokens': maxTokens,
      'dogged.kind': kind,
    };
    return this.spans.start(`chat ${model.id}`, under(parent), { kind: SpanKind.CLIENT, attributes });
  }
}
