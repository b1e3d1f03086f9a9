import { ApplicationFailure, Context } from '@temporalio/activity';
import { tokensOf } from '../../core/budget/ledger.js';
import { fingerprint } from '../../core/fingerprint.js';
import type { ToolOutcome, ToolRequest } from '../../core/run/protocol.js';
import { head, oneLine } from '../../core/text.js';
import { fitOutput } from '../../core/tools/observation.js';
import type { ToolOutput } from '../../core/tools/output.js';
import { attemptsOf, helperReserve, OUTCOME_UNKNOWN, timeoutOf } from '../../core/tools/rules.js';
import { untilAborted } from '../abort.js';
import { isNetworkFault, messageOf } from '../causes.js';
import { type Pulse, withPulse } from '../heartbeat.js';
import type { Shutdown } from '../model/activity.js';
import type { Gateway } from '../model/gateway.js';
import { HelperAccount } from '../model/helper.js';
import type { BuiltInContext, RetryableToolError, Tool } from './define.js';

/** The heartbeat details of a tool call: what its attempts so far add up to. */
interface ToolBeat {
  failures: number;
  ms: number;
  /** The last attempt that is known to have cost nothing. */
  unbilled?: number;
  /** What the tool last said that it was doing. */
  progress?: string;
}

const PROGRESS_CHARS = 200;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;
/** Far more than is ever shown, and enough to tell long results apart. */
const DIGESTED_CHARS = 1_000_000;

function mayPass(tool: Tool, error: unknown): boolean {
  const name = Reflect.get(Object(error), 'name');
  return name !== 'ToolError' && (name === 'RetryableToolError' || tool.retry !== undefined || isNetworkFault(error));
}

function fitted(tool: Tool, output: ToolOutput, maxChars: number): ToolOutcome {
  const shown = fitOutput(output, maxChars);
  if (shown.text.length >= output.text.length) return shown;
  return { ...shown, digest: fingerprint([tool.name, output.text.length, output.text.slice(0, DIGESTED_CHARS)]) };
}

/** Asks Temporal for another attempt. The cause goes in the details, which a payload codec encrypts. */
function retry(tool: Tool, beat: ToolBeat, cause: string, afterMs: number | undefined): ApplicationFailure {
  const context = Context.current();
  context.heartbeat({ ...beat, unbilled: context.info.attempt } satisfies ToolBeat);
  const backoff = Math.min(LAST_RETRY_MS, (tool.retry?.initialDelayMs ?? FIRST_RETRY_MS) * 2 ** (beat.failures - 1));
  const nextRetryDelay = Math.ceil(afterMs || backoff);
  return ApplicationFailure.create({
    message: `${tool.name} failed`,
    details: [cause],
    nextRetryDelay,
    category: 'BENIGN',
  });
}

/** Makes a tool an activity. Whatever the tool does, the result is small, and a final failure is a result too. */
export function toolActivity(tool: Tool, gateway: Gateway, shutdown: Shutdown) {
  return async (request: ToolRequest): Promise<ToolOutcome> => {
    const { attempt, heartbeatDetails, workflowExecution } = Context.current().info;
    const before: ToolBeat = heartbeatDetails ?? { failures: 0, ms: 0 };
    // The run may have begun when this tool was not yet marked as having side effects.
    if (attempt > 1 && tool.sideEffects) return { error: OUTCOME_UNKNOWN, passing: true };
    if (attempt > 1 && request.helper && before.unbilled !== attempt - 1) {
      const spend = { ...helperReserve(request.helper), ms: before.ms };
      return { error: 'the worker died during this call.', passing: true, lost: true, spend };
    }
    const helper = new HelperAccount(gateway, request.helper);
    const limitMs = Math.min(timeoutOf(tool), (request.ms ?? Infinity) - before.ms);
    let progress: string | undefined;
    const beatOf = (pulse: Pulse): ToolBeat => ({ failures: before.failures, ms: before.ms + pulse.ms(), progress });

    function afterFailure(error: unknown, pulse: Pulse): ToolOutcome {
      const { aborted } = pulse.signal;
      if (tool.sideEffects && aborted) return { error: OUTCOME_UNKNOWN, passing: true };
      if (pulse.timedOut()) return { error: `${tool.name} did not finish within ${limitMs / 1000} s.`, passing: true };
      if (Context.current().cancellationDetails?.cancelRequested)
        return { error: 'the call was interrupted.', passing: true };
      const cause = head(gateway.redact(messageOf(error)), request.maxChars).toWellFormed();
      if (!aborted && !mayPass(tool, error)) return { error: cause };
      if (tokensOf(helper.spend) > 0) return { error: cause, passing: true, lost: true };
      // A worker that stops under a tool is not the tool's failure.
      const failures = before.failures + (aborted ? 0 : 1);
      if (failures >= attemptsOf(tool))
        return { error: failures > 1 ? `${cause} (tried ${failures} times)` : cause, passing: true };
      throw retry(
        tool,
        { ...beatOf(pulse), failures },
        cause,
        (error as Partial<RetryableToolError> | undefined)?.afterMs,
      );
    }

    async function call(pulse: Pulse): Promise<ToolOutcome> {
      const { signal } = pulse;
      pulse.startClock(limitMs);
      const context: BuiltInContext = {
        signal,
        idempotencyKey: `${workflowExecution?.runId}-${request.call}`,
        runId: workflowExecution?.workflowId ?? '',
        maxChars: request.maxChars,
        domains: request.domains,
        askHelper: (ask) => helper.ask(ask, signal),
        progress(text) {
          progress = oneLine(text, PROGRESS_CHARS).toWellFormed();
        },
      };
      const work = pulse.confirm().then(() => tool.call(request.args, context));
      const outcome = await untilAborted(signal, work)
        .then((output) => fitted(tool, output, request.maxChars))
        .catch((error) => afterFailure(error, pulse));
      return { ...outcome, spend: { ...(tokensOf(helper.spend) > 0 && helper.spend), ms: beatOf(pulse).ms } };
    }

    return withPulse(call, { details: beatOf, halt: shutdown.halt });
  };
}
