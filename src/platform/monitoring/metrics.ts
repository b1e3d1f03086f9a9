// Temporal's meter counts only whole numbers, which dollars are not. Labels hold names, never a run's id or its text.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Worker } from '@temporalio/worker';
import { Counter, Histogram, Registry } from 'prom-client';
import { DoggedError } from '../../schema/errors.js';
import type { ClosedStatus } from '../../schema/names.js';
import type { Spend } from '../../workflows/rules/budget/ledger.js';
import type { RunLogEntry } from '../../workflows/rules/run/log.js';
import type { ModelOutcome, ModelRequest, ToolOutcome, ToolRequest } from '../../workflows/rules/run/protocol.js';
import { untilAborted } from '../abort.js';
import { messageOf } from '../causes.js';
import { temporalMetrics } from './runtime.js';

type ModelActivity = (request: ModelRequest) => Promise<ModelOutcome>;
type ToolActivity = (request: ToolRequest) => Promise<ToolOutcome>;

const CALL_SECONDS = [0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640];
const RUN_SECONDS = [5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400];
const TOKEN_TYPES = { input: 'input', cacheRead: 'cache_read', cacheWrite: 'cache_write', output: 'output' } as const;
const ENDINGS: ClosedStatus[] = ['done', 'exhausted', 'stuck', 'stopped', 'cancelled', 'refused', 'failed'];

/** What one worker has done since it started. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly begun = this.counter('runs_begun_total', 'Runs begun');
  private readonly parked = this.counter('runs_parked_total', 'Times that a run began to wait for a person', 'reason');
  private readonly ended = this.counter('runs_total', 'Runs ended', 'status');
  private readonly tokens = this.counter('tokens_total', 'Tokens, measured or estimated', 'model', 'type');
  private readonly usd = this.counter('usd_total', 'Dollars, measured or estimated');
  private readonly estimatedUsd = this.counter('estimated_usd_total', 'The part of the dollars that is an estimate');
  private readonly modelCalls = this.counter('model_calls_total', 'Attempts at model calls', 'model', 'outcome');
  private readonly toolCalls = this.counter('tool_calls_total', 'Tool calls that have their result', 'tool');
  private readonly toolErrors = this.counter('tool_errors_total', 'Tool calls whose result is an error', 'tool');
  private readonly modelSeconds = this.histogram('model_call_seconds', 'Time to a whole reply', CALL_SECONDS, 'model');
  private readonly toolSeconds = this.histogram('tool_call_seconds', 'Time in a tool call', CALL_SECONDS, 'tool');
  private readonly runSeconds = this.histogram('run_seconds', 'Working time of the runs that ended', RUN_SECONDS);

  constructor() {
    // Prometheus does not see the step from no series to 1 as an increase.
    for (const status of ENDINGS) this.ended.inc({ status }, 0);
  }

  text(): Promise<string> {
    return this.registry.metrics();
  }

  /** A sub-agent is part of its parent's run. */
  countRun({ event, status, reason = '', seconds, parent }: RunLogEntry): void {
    if (parent !== undefined) return;
    if (event === 'run.begun') this.begun.inc();
    if (event === 'run.parked') this.parked.inc({ reason });
    if (event !== 'run.ended') return;
    this.ended.inc({ status });
    this.runSeconds.observe(seconds);
  }

  countSpend(model: string, spend: Partial<Spend> = {}): void {
    this.usd.inc(spend.usd ?? 0);
    this.estimatedUsd.inc(spend.estimatedUsd ?? 0);
    for (const [field, type] of Object.entries(TOKEN_TYPES)) {
      this.tokens.inc({ model, type }, spend[field as keyof Spend] ?? 0);
    }
  }

  model(activity: ModelActivity): ModelActivity {
    return async (request) => {
      const { model } = request;
      const outcome = await activity(request).catch((error) => {
        this.modelCalls.inc({ model, outcome: 'unavailable' });
        throw error;
      });
      this.modelCalls.inc({ model, outcome: outcome.kind === 'blocked' ? outcome.reason : outcome.kind });
      this.countSpend(model, outcome.spend);
      if (outcome.kind === 'reply') this.modelSeconds.observe({ model }, outcome.spend.ms / 1000);
      return outcome;
    };
  }

  /** An attempt that throws is tried again, so only the call's last is counted. */
  tool(tool: string, activity: ToolActivity): ToolActivity {
    for (const counter of [this.toolCalls, this.toolErrors]) counter.inc({ tool }, 0);
    return async (request) => {
      const outcome = await activity(request);
      if ('needsApproval' in outcome) return outcome;
      this.toolCalls.inc({ tool });
      if ('error' in outcome) this.toolErrors.inc({ tool });
      if (request.helper) this.countSpend(request.helper.model.id, outcome.spend);
      this.toolSeconds.observe({ tool }, (outcome.spend?.ms ?? 0) / 1000);
      return outcome;
    };
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `dogged_${name}`, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name: `dogged_${name}`, help, buckets, labelNames, registers: [this.registry] });
  }
}

/** What health is read from. */
export type Served = Pick<Worker, 'getState' | 'connection'>;

const TEXT = 'text/plain; version=0.0.4; charset=utf-8';
const PING_MS = 3000;

/** Why the worker cannot take work, if it cannot. */
async function findProblem(worker: Served | undefined): Promise<string | undefined> {
  const state = worker?.getState() ?? 'INITIALIZED';
  const connection = worker?.connection;
  if (!connection || state === 'INITIALIZED') return 'starting';
  if (state !== 'RUNNING') return 'stopping';
  const ping = connection.withDeadline(Date.now() + PING_MS, () => connection.workflowService.getSystemInfo({}));
  // The SDK goes on retrying past the deadline.
  return untilAborted(AbortSignal.timeout(PING_MS), ping).then(
    () => undefined,
    () => 'Temporal does not answer',
  );
}

export async function serveMetrics(metrics: Metrics, host: string, port: number) {
  let worker: Served | undefined;

  async function answer(path: string | undefined): Promise<[status: number, body: string]> {
    if (path === '/metrics') return [200, `${await metrics.text()}\n${await temporalMetrics()}`];
    if (path !== '/healthz') return [404, 'There are /healthz and /metrics.\n'];
    const problem = await findProblem(worker);
    return problem ? [503, `${problem}\n`] : [200, 'ok\n'];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url?.split('?')[0]).catch((error) => [500, messageOf(error)] as const);
    response.writeHead(status, { 'content-type': TEXT }).end(body);
  });
  await once(server.listen(port, host), 'listening').catch(({ code }) => {
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : code;
    throw new DoggedError('usage', `Cannot serve metrics on ${host}, port ${port}: ${cause}.`);
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    watch(served: Served) {
      worker = served;
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
