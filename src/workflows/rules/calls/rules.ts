// What the workflow and the tool activity must agree on.
import { type Spend, worstCase } from '../budget/ledger.js';
import type { ToolOutcome, ToolRequest } from '../run/protocol.js';
import type { RunState, ToolSpec } from '../run/state.js';

export const OUTCOME_UNKNOWN =
  'the call was cut short, and its outcome is unknown: it may or may not have taken effect. It was not tried again. Check before you repeat it.';

/** After the API has lost this many calls in a row, no more are paid for until it answers. */
export const MAX_LOSSES = 3;

export const timeoutOf = (tool: Pick<ToolSpec, 'timeoutMs'>) => Math.ceil(tool.timeoutMs ?? 60_000);

export function attemptsOf(tool: Pick<ToolSpec, 'retry' | 'sideEffects'>): number {
  return tool.sideEffects ? 1 : (tool.retry?.attempts ?? 3);
}

export function helperReserve({ model, use }: NonNullable<ToolRequest['helper']>): Spend {
  return worstCase(model, { input: use.inputTokens, output: use.outputTokens, searches: use.searches });
}

export const denial = (reason?: string): ToolOutcome => ({
  error: `not run: the user denied this call.${reason ? ` Reason: ${reason}` : ''}`,
});

/** For a call that was given up before it began. */
export function notRun({ controls }: RunState): Extract<ToolOutcome, { error: string }> {
  const cause = controls.stop ? 'the run was asked to stop.' : 'the wait had to end. Make the call again.';
  return { error: `not run: ${cause}`, passing: true };
}

/** The failure type of a tool's activity whose call ended in an error. Its one detail is the call's outcome. */
export const TOOL_FAILED = 'ToolFailed';
