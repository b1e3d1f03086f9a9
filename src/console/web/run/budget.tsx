import { isOpen } from '../../../schema/names.js';
import type { Budget, RunStatus, RunSummary } from '../../../schema/result.js';
import { formatDuration, formatTokens, formatUsd, splitUsd } from '../../../workflows/rules/format.js';
import type { Entry } from './story.js';

type Used = Record<keyof Budget | 'estimatedUsd', number>;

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
  const most = (name: keyof Used & keyof RunSummary) =>
    Math.max(run[name], latest.totals[name] + own.reduce((sum, subAgent) => sum + (subAgent[name] ?? 0), 0));
  const seconds = Math.max(run.seconds, latest.totals.seconds);
  return {
    usd: most('usd'),
    estimatedUsd: most('estimatedUsd'),
    steps: most('steps'),
    tokens: most('tokens'),
    seconds,
  };
}

export function Meters({ used, budget }: { used: Used; budget: Budget }) {
  return (
    <dl class="meters">
      {METERS.map(([name, label, format]) => {
        const limit = budget[name];
        const left = Math.max(0, (limit ?? 0) - used[name]);
        const parts = name === 'usd' && splitUsd(used);
        return (
          <div class={limit === null ? 'unlimited' : undefined}>
            <dt>{parts ? `${label}, at most` : label}</dt>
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
              {parts && (
                <small title="A call that gave no reply is counted at the most that it can have cost">{parts}</small>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
