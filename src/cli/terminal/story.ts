// How a run's events read in a terminal.

import { withoutTags } from '../../report/steps.js';
import { describePace, grouped, itemsDone } from '../../report/survey/words.js';
import type { RunEvent } from '../../schema/report.js';
import type { Budget, PendingApproval, Totals } from '../../schema/result.js';
import { describeCall } from '../../workflows/rules/conversation/messages.js';
import { formatDuration, formatTokens, formatUsd } from '../../workflows/rules/format.js';
import { plural, toJson } from '../../workflows/rules/text.js';
import { fit, flatten, hang } from './layout.js';
import type { Line } from './output.js';

type Of<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

const THOUGHT_CHARS = 1000;
const PREVIEW_CHARS = 200;
const WRITING_ROWS = 4;
const BAR_WIDTH = 16;

export function budgetLeft(used: Totals, budget: Budget): string {
  const left = (name: keyof Budget, format: (amount: number) => string) => {
    const limit = budget[name];
    return limit === null ? [] : [format(Math.max(0, limit - used[name]))];
  };
  const amounts = [
    ...left('steps', (steps) => plural(steps, 'step')),
    ...left('tokens', (tokens) => `${formatTokens(tokens)} tokens`),
    ...left('usd', formatUsd),
    ...left('seconds', formatDuration),
  ];
  return `${amounts.join(', ')} left`;
}

export function stepLines({ step, totals, budget }: Of<'step'>, width: number): Line[] {
  const title = {
    step: `Step ${step.step}`,
    compaction: 'Summary of the work so far',
    wrap_up: 'Wrap-up',
    review: 'Review',
    format: 'Structured output',
  }[step.kind];
  const prose = (text: string, chars: number) => (text.trim() ? [hang('  ', flatten(text, chars), width)] : []);
  // A reply with no calls is an answer, which the report shows in full.
  const said = step.calls.length > 0 ? prose(step.text, THOUGHT_CHARS) : prose(withoutTags(step.text), PREVIEW_CHARS);
  return [
    { text: hang('', `${title} · ${budgetLeft(totals, budget)}`, width), style: 'bold' },
    ...prose(step.thinking, THOUGHT_CHARS).map((text): Line => ({ text, style: 'dim' })),
    ...said.map((text) => ({ text })),
    ...step.calls.map(
      ({ id, tool, args }): Line => ({
        text: hang(`  ${id} → `, flatten(describeCall(tool, args, PREVIEW_CHARS)), width),
        style: 'cyan',
      }),
    ),
  ];
}

export function surveyLine({ progress, totals, budget }: Of<'survey'>, width: number): string {
  const filled = Math.floor((BAR_WIDTH * itemsDone(progress)) / (progress.items || 1));
  const bar = width === Infinity ? '' : `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} `;
  const spent = `${formatUsd(totals.usd)}${budget.usd === null ? '' : ` of ${formatUsd(budget.usd)}`} spent`;
  const unread = progress.partial + progress.unreadable;
  const parts = [describePace(progress), spent, ...(unread > 0 ? [`${grouped(unread)} not read whole`] : [])];
  return hang(bar, parts.join(' · '), width);
}

export function observationLine({ call: { id, result } }: Of<'observation'>, width: number): Line {
  const lead = `  ${id} ← `;
  const preview = flatten(result.text.trim().replace(/\s*\n/g, ' ↵ '), result.isError ? THOUGHT_CHARS : PREVIEW_CHARS);
  if (result.isError) return { text: hang(lead, preview, width), style: 'red' };
  return { text: fit(lead + preview, width), style: 'dim' };
}

export function toldLine({ by, text }: Of<'told'>, width: number): Line {
  const lead = by === 'user' ? 'Steered: ' : 'Warned: ';
  return { text: hang(lead, flatten(text, THOUGHT_CHARS), width), style: 'yellow' };
}

/** The last rows of what the model is writing. */
export function writingLines(text: string, width: number): Line[] {
  const rows = hang('  ', flatten(text), width).split('\n');
  return rows.slice(-WRITING_ROWS).map((row) => ({ text: row, style: 'dim' }));
}

/** The arguments are never cut: they are what is being approved. */
export function approvalLines({ id, tool, args, why }: PendingApproval): Line[] {
  return [
    { text: `Call ${id} waits for approval: ${flatten(tool)}`, style: 'yellow' },
    { text: toJson(args, 2).replace(/^/gm, '  ') },
    ...(why ? [{ text: flatten(why) }] : []),
  ];
}
