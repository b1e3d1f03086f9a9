// What every format says about what a run read and spent, as plain text.

import type { SourceRead, Spending, SubAgentReport } from '../schema/report.js';
import type { RunResult } from '../schema/result.js';
import { formatCost, formatDuration, formatTokens, formatUsd } from '../workflows/rules/format.js';
import { plural } from '../workflows/rules/text.js';
import { type Reportable, statusName } from './summary.js';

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

export function totalsLine(result: RunResult): string {
  const phrase = ({ label, value, limit, remark }: Figure) =>
    `${label} ${value}${limit ? ` of ${limit}` : ''}${remark ? ` (${remark})` : ''}`;
  return describeTotals(result).map(phrase).join(' · ');
}

const PURPOSES: Record<keyof Spending, string> = {
  step: 'Model steps',
  compaction: 'Summaries (compactions)',
  wrap_up: 'Wrap-up',
  review: 'Review',
  format: 'Structured output',
  tools: 'Paid tools',
  subAgents: 'Sub-agents',
  lost: 'Lost calls (estimated)',
  elsewhere: 'Work before a fork, reset or gap',
};

/** The parts of the cost, all to the same number of places, and rounded so that they add up to the total as shown. */
export function describeSpending({ spending, usd }: Reportable) {
  if (!spending || usd <= 0) return undefined;
  const parts = Object.entries(PURPOSES)
    .map(([part, label]) => ({ label, usd: spending[part as keyof Spending] }))
    .filter((part) => part.usd > 0);
  const places = parts.every((part) => part.usd >= 0.1) ? 2 : 4;
  const inUnits = (amount: number) => Math.round(amount * 10 ** places);
  const show = (units: number) =>
    (units / 10 ** places).toLocaleString('en-US', {
      style: 'currency',
      currency: 'USD',
      minimumFractionDigits: places,
    });
  let sum = 0;
  const rows = parts.map((part) => {
    const before = inUnits(sum);
    sum += part.usd;
    const units = inUnits(sum) - before;
    return { label: part.label, amount: units > 0 ? show(units) : `<${show(1)}`, share: part.usd / usd };
  });
  return { rows, total: show(inUnits(usd)) };
}

const SOURCE_GROUPS: Record<SourceRead['kind'], string> = {
  file: 'Files opened',
  page: 'Pages read',
  match: 'Files seen only in search results',
  tool: 'Searches and other tools',
};

/** The sources that were read, by kind. `quotes` is the number of verified quotes from each, and orders them. */
export function groupSources({ sources = [], citations }: Reportable) {
  const quoted = new Map<string, number>();
  for (const { location } of citations) {
    if (location === null) continue;
    // A location is an address, a path and a line, or a tool's name and its arguments.
    for (const name of new Set([location, location.replace(/:\d+$/, ''), location.replace(/ .*/s, '')])) {
      quoted.set(name, (quoted.get(name) ?? 0) + 1);
    }
  }
  return Object.entries(SOURCE_GROUPS).flatMap(([kind, title]) => {
    const items = sources
      .filter((source) => source.kind === kind)
      .map((source) => ({ ...source, quotes: quoted.get(source.source) ?? 0 }))
      .sort((a, b) => b.quotes - a.quotes);
    return items.length > 0 ? { kind, title, items } : [];
  });
}

/** The first items of a list, and what to say of the others. */
export function takeFirst<Item>(items: Item[], limit: number): { shown: Item[]; more?: string } {
  const left = items.length - limit;
  const more = `${left.toLocaleString('en-US')} more ${left === 1 ? 'is' : 'are'} in the JSON report.`;
  return { shown: items.slice(0, limit), more: left > 0 ? more : undefined };
}

/** Sub-agents at every depth, each after its parent. A call is given from the run down, as in `3.1/2.1`. */
export function allSubAgents(subAgents: SubAgentReport[] = [], above = ''): SubAgentReport[] {
  return subAgents.flatMap((subAgent) => {
    const call = above + subAgent.call;
    return [{ ...subAgent, call }, ...allSubAgents(subAgent.subAgents, `${call}/`)];
  });
}

export function describeSubAgent({ run, subAgents }: SubAgentReport): string {
  if (!run) return 'Its history has been deleted or has expired, so its steps and sources are not known.';
  const facts = [statusName(run.status), plural(run.steps, 'step'), formatCost(run)].join(' · ');
  return subAgents.length > 0 ? `${facts}, with its own sub-agents` : facts;
}
