// Spans in OpenTelemetry's GenAI conventions. Only activities make them, so a replay repeats none.
// They hold names and numbers, and no message: an error's text can repeat a question or a tool's output.
import { type Attributes, type Span, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { Context } from '@temporalio/activity';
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
import type { Spans } from './spans.js';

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
