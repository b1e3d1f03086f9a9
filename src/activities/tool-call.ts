import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Gateway } from '../models/gateway.js';
import { untilAborted } from '../platform/abort.js';
import { isNetworkFault, messageOf } from '../platform/causes.js';
import { readReport } from '../runs/history/report.js';
import { gridTable } from '../runs/surveys/tool.js';
import { ToolError } from '../schema/errors.js';
import type { ToolOutput } from '../schema/tool-output.js';
import type { BuiltInContext, Tool } from '../tools/define.js';
import { HelperAccount } from '../tools/helper.js';
import { type Spend, tokensOf } from '../workflows/rules/budget/ledger.js';
import { fitOutput } from '../workflows/rules/calls/observation.js';
import { attemptsOf, helperReserve, OUTCOME_UNKNOWN, TOOL_FAILED, timeoutOf } from '../workflows/rules/calls/rules.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import { addressKey, type Destination } from '../workflows/rules/run/privacy.js';
import type { ToolOutcome, ToolRequest } from '../workflows/rules/run/protocol.js';
import { head, oneLine } from '../workflows/rules/text.js';
import { CallRecord, GIVEN_UP, inTurn, MAX_KILLS, MAX_STRIKES, SHARED_CRASHES } from './crash-guard.js';
import { type Heartbeat, withHeartbeat } from './heartbeat.js';
import type { Shutdown } from './model-call.js';

/** The heartbeat details of a tool call: what its attempts so far add up to. */
interface ToolBeat {
  /** The attempt that wrote it. */
  attempt?: number;
  /** The most that this attempt has spent on the helper model. */
  spend?: Spend | null;
  ms: number;
  failures: number;
  /** Attempts that ended by asking for another. The rest ended with their worker. */
  retries?: number;
  /** Crashes in the call's own turn. One is counted ahead, and taken back if the attempt lives. */
  strikes?: number;
  /** What the tool last said that it was doing. */
  progress?: string;
}

const PROGRESS_CHARS = 200;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;
/** A longer `afterMs` would stall the run, and is often a date by mistake. The usual back-off takes its place. */
const LONGEST_AFTER_MS = 600_000;
/** Far more than is ever shown, and enough to tell long results apart. */
const DIGESTED_CHARS = 1_000_000;

function isTransient(tool: Tool, error: unknown): boolean {
  const name = Reflect.get(Object(error), 'name');
  return name !== 'ToolError' && (name === 'RetryableToolError' || tool.retry !== undefined || isNetworkFault(error));
}

function fitted(tool: Tool, output: ToolOutput, maxChars: number): ToolOutcome {
  const shown = fitOutput(output, maxChars);
  if (shown.text.length >= output.text.length) return shown;
  return { ...shown, digest: fingerprint([tool.name, output.text.length, output.text.slice(0, DIGESTED_CHARS)]) };
}

function retryDelay(tool: Tool, failures: number, error: unknown): number {
  const afterMs = Number(Reflect.get(Object(error), 'afterMs'));
  if (afterMs > 0 && afterMs <= LONGEST_AFTER_MS) return Math.ceil(afterMs);
  return Math.ceil(Math.min(LAST_RETRY_MS, (tool.retry?.initialDelayMs ?? FIRST_RETRY_MS) * 2 ** (failures - 1)));
}

/** The outcome of a call that would send private text where nobody has allowed it. */
function hold(tool: Tool, { onlyTo }: ToolRequest, destination: Destination): ToolOutcome | undefined {
  if (!tool.sendsOut || !onlyTo || onlyTo.includes(destination.to)) return undefined;
  return { error: `not run: ${tool.name} needs a person's approval.`, needsApproval: true, destination };
}

/** The outcome of an attempt that must not run the tool. */
function refuse(
  tool: Tool,
  request: ToolRequest,
  attempt: number,
  before: ToolBeat,
  kills = 0,
): ToolOutcome | undefined {
  // The run may have begun when this tool was not yet marked as having side effects, or as needing approval.
  if (attempt > 1 && tool.sideEffects) return { error: OUTCOME_UNKNOWN, passing: true };
  if (request.approved === false && tool.approval) {
    return { error: `not run: ${tool.name} needs a person's approval.`, needsApproval: true };
  }
  const held = !tool.namesDestination && hold(tool, request, { to: `the tool ${tool.name}` });
  if (held) return held;
  const { ms, strikes = 0 } = before;
  if (attempt > 1 && request.helper) {
    const spend = before.attempt === attempt - 1 ? before.spend : helperReserve(request.helper);
    if (spend)
      return { error: 'the worker died during this call.', passing: true, lost: true, spend: { ...spend, ms } };
  }
  if (strikes < MAX_STRIKES && kills < MAX_KILLS) return undefined;
  return { error: GIVEN_UP, spend: { ms } };
}

/** Makes a tool an activity. Whatever the tool does, the outcome is small, and a final failure is an outcome too. */
export function toolActivity(tool: Tool, gateway: Gateway, shutdown: Shutdown) {
  return async (request: ToolRequest): Promise<ToolOutcome> => {
    const { attempt, activityId, heartbeatDetails, workflowExecution } = Context.current().info;
    const before: ToolBeat = heartbeatDetails ?? { failures: 0, ms: 0 };
    const { retries = 0 } = before;
    const crashes = attempt - 1 - retries;
    const record = crashes > 0 ? new CallRecord([workflowExecution, activityId], attempt) : undefined;
    const refusal = refuse(tool, request, attempt, before, record?.kills);
    if (refusal) {
      record?.remove();
      return refusal;
    }

    const helper = new HelperAccount(gateway, request.helper, request.helperRests);
    const limitMs = Math.min(timeoutOf(tool), (request.ms ?? Infinity) - before.ms);
    let { strikes = 0 } = before;
    let progress: string | undefined;
    let hasRun = false;
    let held: ToolOutcome | undefined;
    let found: string[] | undefined;
    let notice: string | undefined;

    function details(heartbeat: Heartbeat): ToolBeat {
      const spend = tokensOf(helper.spend) > 0 ? helper.spend : null;
      return { attempt, spend, ms: before.ms + heartbeat.ms(), failures: before.failures, retries, strikes, progress };
    }

    function afterFailure(error: unknown, heartbeat: Heartbeat): ToolOutcome {
      const context = Context.current();
      const { aborted } = heartbeat.signal;
      if (tool.sideEffects && !hasRun)
        return { error: 'not run: the worker was interrupted.', passing: true, lost: true };
      if (tool.sideEffects && aborted) return { error: OUTCOME_UNKNOWN, passing: true };
      if (heartbeat.timedOut())
        return { error: `${tool.name} did not finish within ${limitMs / 1000} s.`, passing: true };
      if (context.cancellationDetails?.cancelRequested) return { error: 'the call was interrupted.', passing: true };
      const cause = head(gateway.redact(messageOf(error)), request.maxChars).toWellFormed();
      if (!aborted && !isTransient(tool, error)) return { error: cause };
      if (tokensOf(helper.spend) > 0) return { error: cause, passing: true, lost: true };
      // A worker that stops under a tool is not the tool's failure.
      const failures = before.failures + (aborted ? 0 : 1);
      if (failures >= attemptsOf(tool)) {
        return { error: failures > 1 ? `${cause} (tried ${failures} times)` : cause, passing: true };
      }
      const beat: ToolBeat = { ...details(heartbeat), failures, retries: retries + 1, strikes: before.strikes };
      context.heartbeat(beat);
      // The cause goes in the details, which a payload codec encrypts.
      throw ApplicationFailure.create({
        message: `${tool.name} failed`,
        details: [cause],
        nextRetryDelay: retryDelay(tool, failures, error),
        category: 'BENIGN',
      });
    }

    async function run(heartbeat: Heartbeat): Promise<ToolOutput> {
      const { signal } = heartbeat;
      await heartbeat.confirm();
      heartbeat.startClock(limitMs);
      const context: BuiltInContext = {
        signal,
        idempotencyKey: request.key ?? `${workflowExecution?.runId}-${request.call}`,
        runId: workflowExecution?.workflowId ?? '',
        tags: request.tags ?? {},
        maxChars: request.maxChars,
        domains: request.domains,
        async readGrid(label) {
          const id = request.grids?.[label];
          return id
            ? gridTable(await readReport(Context.current().client, id, undefined, { probe: false }))
            : undefined;
        },
        offline: request.offline,
        helperWindow: request.helper?.model.window,
        askHelper: (ask) => helper.ask(ask, signal, () => heartbeat.confirm()),
        progress(text) {
          progress = oneLine(text, PROGRESS_CHARS).toWellFormed();
        },
        beforeSending(destination) {
          held = hold(tool, request, destination);
          if (held) throw new ToolError('the call was held.');
        },
        notify(text) {
          notice = text;
        },
        vouchFor(addresses) {
          found = addresses.map(addressKey);
        },
      };
      signal.throwIfAborted();
      hasRun = true;
      const call = () => tool.call(request.args, context);
      return untilAborted(signal, Promise.resolve(record ? record.watch(call) : call()));
    }

    async function work(heartbeat: Heartbeat): Promise<ToolOutcome> {
      const runAlone = () => {
        strikes++;
        return run(heartbeat);
      };
      const running = crashes < SHARED_CRASHES ? run(heartbeat) : inTurn(runAlone);
      const outcome = await untilAborted(heartbeat.signal, running)
        .finally(() => record?.close())
        .then((output) => fitted(tool, output, request.maxChars))
        .catch((error) => afterFailure(error, heartbeat));
      const { spend, ms } = details(heartbeat);
      record?.remove();
      const { url, path } = Object(request.args);
      const isPrivate = hasRun && tool.readsPrivate !== false && !(tool.alsoFetches && url && !path);
      return (
        held ?? {
          ...outcome,
          private: isPrivate,
          found,
          notice,
          spend: { ...spend, ms },
          dropped: helper.dropped,
          declined: helper.declined,
        }
      );
    }

    return withHeartbeat(work, { details, halt: shutdown.halt });
  };
}

/** Fails the activity of a call that ended in an error, so that Temporal shows it as failed. */
export function failIfError({ failOnError }: ToolRequest, outcome: ToolOutcome): ToolOutcome {
  if (!failOnError || !('error' in outcome) || 'needsApproval' in outcome) return outcome;
  // The error's text goes in the details, which a payload codec encrypts.
  const failure = ApplicationFailure.create({
    message: `${Context.current().info.activityType} failed`,
    type: TOOL_FAILED,
    details: [outcome],
    nonRetryable: true,
    category: 'BENIGN',
  });
  // It would show this function, not the tool.
  failure.stack = '';
  throw failure;
}
