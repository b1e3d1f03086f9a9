// What every format and the console say of a survey, as plain text.
import type { CellCheck, RowStatus } from '../../schema/names.js';
import type { SurveyCell, SurveyColumn, SurveyEstimate, SurveyProgress, SurveyRow } from '../../schema/survey.js';
import { formatDuration, formatTokens, formatUsd } from '../../workflows/rules/format.js';
import { plural } from '../../workflows/rules/text.js';

export const CHECK_NAMES: Record<CellCheck, string> = {
  quoted: 'quoted',
  seen: 'seen',
  flagged: 'flagged',
  not_found: 'not found',
  unknown: 'unknown',
};

export const ROW_NAMES: Record<RowStatus, string> = {
  read: 'read whole',
  partial: 'read in part',
  unreadable: 'could not be read',
  not_reached: 'not reached',
};

export const grouped = (count: number) => count.toLocaleString('en-US');

const UNKNOWN: SurveyCell = { value: null, check: 'unknown', citations: [] };
export const cellOf = ({ cells }: SurveyRow, name: string) => (Object.hasOwn(cells, name) && cells[name]) || UNKNOWN;

/** A year has no separator, and no digit is rounded away. */
export function showValue(value: SurveyCell['value']): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number' && Math.abs(value) >= 10_000)
    return value.toLocaleString('en-US', { maximumSignificantDigits: 17 });
  return Array.isArray(value) ? value.join('; ') : String(value ?? '');
}

/** Where the parts of an item disagree, each of their values. */
export const showValues = ({ value, others = [] }: SurveyCell) => [value, ...others].map(showValue).join(' or ');

export const describeColumn = ({ type, choices }: SurveyColumn) => (choices ? `${type}: ${choices.join(', ')}` : type);

export const itemsDone = ({ items, notReached }: SurveyProgress) => items - notReached;

export function describeItems({ items, read, partial, unreadable, notReached }: SurveyProgress): string {
  const counts = Object.entries({ read, partial, unreadable, not_reached: notReached });
  const parts = counts.flatMap(([status, count]) =>
    count > 0 || status === 'read' ? `${grouped(count)} ${ROW_NAMES[status as RowStatus]}` : [],
  );
  return `Of ${plural(items, 'item')}: ${parts.join(', ')}.`;
}

/** As in `120 of 500 items · about 3m 10s and $1.20 to go`. */
export function describePace(progress: SurveyProgress): string {
  const { items, secondsLeft, usdLeft } = progress;
  if (items === 0) return 'Listing the items';
  const left = [secondsLeft && formatDuration(Math.ceil(secondsLeft)), usdLeft && formatUsd(usdLeft)].filter(Boolean);
  const rest = left.length > 0 ? ` · about ${left.join(' and ')} to go` : '';
  return `${grouped(itemsDone(progress))} of ${plural(items, 'item')}${rest}`;
}

export function countChecks(rows: SurveyRow[], columns: SurveyColumn[]): Record<CellCheck, number> {
  const counts = { quoted: 0, seen: 0, flagged: 0, not_found: 0, unknown: 0 };
  for (const row of rows) for (const { name } of columns) counts[cellOf(row, name).check]++;
  return counts;
}

export function describeEstimate(estimate: SurveyEstimate): { size: string; cost: string; warning?: string } {
  const { items, duplicates, unreadable, tokens, likelyUsd, worstUsd, maxUsd, model } = estimate;
  const free = [
    duplicates > 0 && `${grouped(duplicates)} identical to another`,
    unreadable > 0 && `${grouped(unreadable)} that cannot be read`,
  ].filter(Boolean);
  const size = `${plural(items, 'item')}, of about ${formatTokens(tokens)} tokens.${free.length > 0 ? ` Not paid for: ${free.join(', ')}.` : ''}`;
  if (likelyUsd === null || worstUsd === null) return { size, cost: `The prices of ${model} are not known.` };
  const cap = maxUsd === null ? '' : ` The cap is ${formatUsd(maxUsd)}.`;
  return {
    size,
    cost: `With ${model}, likely ${formatUsd(likelyUsd)}, and at worst ${formatUsd(worstUsd)}.${cap}`,
    warning:
      maxUsd !== null && likelyUsd > maxUsd
        ? 'That cap is likely to stop it before the last item. What it has read by then is kept.'
        : undefined,
  };
}
