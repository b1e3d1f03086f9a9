import { ApplicationFailure, Context } from '@temporalio/activity';
import { TOOL_FAILED } from '../workflows/rules/calls/failure.js';
import type { ToolOutcome, ToolRequest } from '../workflows/rules/run/protocol.js';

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
