// What every format says about a run, as plain text.

import { formatDuration, formatTokens, formatUsd } from '../core/format.js';
import type { Citation, RunResult, Status } from '../core/run/result.js';
import { oneLine, plural } from '../core/text.js';

const MAX_TITLE_CHARS = 200;

const HEADLINES: Record<Status, string> = {
  running: 'Still running',
  paused: 'Paused',
  waiting: 'Waiting',
  done: 'Done',
  exhausted: 'Partial answer: budget exhausted',
  stuck: 'Partial answer: the run got stuck',
  stopped: 'Partial answer: stopped on request',
  refused: 'Not answered: the model refused',
  cancelled: 'Not answered: cancelled',
  failed: 'Not answered: the run failed',
};

export const NO_ANSWER = 'There is no answer yet.';
export const WHAT_A_CHECK_PROVES = 'A check shows that a quote is real, not that it supports the claim.';

export function describeStatus({ status, reason, detail }: RunResult): { headline: string; why: string } {
  return { headline: HEADLINES[status], why: detail ?? (reason ? `Reason: ${reason}.` : '') };
}

/** The question that was answered last. `whole` is set when it does not fit in the title. */
export function describeQuestion({ question, followUps }: RunResult) {
  const asked = followUps.at(-1) ?? question;
  const title = oneLine(asked, MAX_TITLE_CHARS);
  return {
    title,
    whole: title === oneLine(asked, Infinity) ? undefined : asked,
    earlier: [question, ...followUps].slice(0, -1),
  };
}

export function describeQuotes({ citations, answer }: RunResult): { verdict: string; sound: boolean } {
  const verified = citations.filter((citation) => citation.verified).length;
  const failed = citations.length - verified;
  const unchecked = answer?.includes('” [unverified]') ? ' Further quotes were not checked.' : '';
  const failures = failed ? ` ${plural(failed, 'quote')} could not be verified.` : '';
  const found = verified
    ? `${plural(verified, 'quote')} ${verified === 1 ? 'was found in its source' : 'were found in their sources'}.`
    : 'This report has no checked quote.';
  return { verdict: found + failures + unchecked, sound: verified > 0 && !failed && !unchecked };
}

export function describeProblem({ source, problem }: Citation): string {
  return problem ?? `not found in ${source}`;
}

export interface Figure {
  label: string;
  value: string;
  /** The ceiling, if there is one. */
  limit?: string;
  remark?: string;
}

export function describeTotals(result: RunResult): Figure[] {
  const { budget, estimatedUsd } = result;
  const figure = (label: string, used: number, limit: number | null, format: (value: number) => string) => ({
    label,
    value: format(used),
    limit: limit === null ? undefined : format(limit),
  });
  return [
    figure('Steps', result.steps, budget.steps, (steps) => steps.toLocaleString('en-US')),
    figure('Tokens', result.tokens, budget.tokens, formatTokens),
    {
      ...figure('Cost', result.usd, budget.usd, formatUsd),
      remark: estimatedUsd > 0 ? `includes ${formatUsd(estimatedUsd)} estimated` : undefined,
    },
    { label: 'Cached input', value: `${Math.round(result.cacheShare * 100)}%` },
    figure('Time', result.seconds, budget.seconds, formatDuration),
  ];
}
