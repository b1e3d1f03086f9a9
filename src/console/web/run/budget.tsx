import { isOpen } from '../../../schema/names.js';
import type { Budget, RunStatus, RunSummary } from '../../../schema/result.js';
import { formatDuration, formatTokens, formatUsd } from '../../../workflows/rules/format.js';
import type { Entry } from './story.js';

type Used = Record<keyof Budget, number>;

const LOW_SHARE = 0.15;
const METERS: [keyof Budget, string, (amount: number) => string][] = [
  ['usd', 'Spent', formatUsd],
  ['steps', 'Steps', (steps) => steps.toLocaleString('en-US')],
  ['tokens', 'Tokens', formatTokens],
  ['seconds', 'Working time', formatDuration],
];

/** The status is read only now and then. A step since, and its sub-agents, tell of more. */
export function usedSoFar(run: RunStatus, latest: Entry | undefined, subAgents: RunSummary[]): Used {
  if (!latest || !isOpen(run.status)) return run;
  // A sub-agent's row counts those that it started itself.
  const own = subAgents.filter(({ id }) => !id.slice(run.id.length + 1).includes('~'));
  const most = (name: 'usd' | 'steps' | 'tokens') =>
    Math.max(run[name], latest.totals[name] + own.reduce((sum, subAgent) => sum + subAgent[name], 0));
  const seconds = Math.max(run.seconds, latest.totals.seconds);
  return { usd: most('usd'), steps: most('steps'), tokens: most('tokens'), seconds };
}

export function Meters({ used, budget }: { used: Used; budget: Budget }) {
  return (
    <dl class="meters">
      {METERS.map(([name, label, format]) => {
        const limit = budget[name];
        const left = Math.max(0, (limit ?? 0) - used[name]);
        return (
          <div class={limit === null ? 'unlimited' : undefined}>
            <dt>{label}</dt>
            <dd>
              {format(used[name])}
              {limit !== null && (
                <label>
                  <progress class={left < limit * LOW_SHARE ? 'low' : undefined} max={limit} value={left} />
                  <small>
                    {format(left)} left of {format(limit)}
                  </small>
                </label>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
