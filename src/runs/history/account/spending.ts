import type { Spending, SubAgentReport } from '../../../schema/report.js';
import type { Totals } from '../../../schema/result.js';
import type { Spend } from '../../../workflows/rules/budget/ledger.js';
import type { Entry } from '../journal.js';

type Cost = Partial<Pick<Spend, 'usd' | 'estimatedUsd'>>;

const round = (usd: number) => Math.round(usd * 1e9) / 1e9 || 0;

/** Sorts what a run's history shows it to have spent by what the money paid for. */
export class SpendingTally {
  private readonly parts: Spending = {
    step: 0,
    compaction: 0,
    wrap_up: 0,
    review: 0,
    format: 0,
    tools: 0,
    subAgents: 0,
    lost: 0,
    elsewhere: 0,
  };
  private estimatedUsd = 0;
  private started = false;

  take(entry: Entry): void {
    if (entry.type === 'state' && !this.started) {
      this.started = true;
      this.add('elsewhere', entry.state.ledger);
    }
    if (entry.type === 'model') {
      this.add(entry.outcome.kind === 'reply' ? entry.request.kind : 'lost', entry.outcome.spend);
    }
    if (entry.type === 'tool') this.add('lost' in entry.outcome ? 'lost' : 'tools', entry.outcome.spend);
  }

  /** The ledger has the last word, so what it holds beyond the recorded calls is given to a part too. */
  settle(total: Totals, subAgents: SubAgentReport[]): Spending {
    for (const { run } of subAgents) this.add('subAgents', run ?? {});
    const { parts } = this;
    const rest = total.usd - Object.values(parts).reduce((sum, usd) => sum + usd, 0);
    // A call whose activity died has no outcome in history, only an estimate in the ledger.
    const estimated = Math.max(0, Math.min(rest, total.estimatedUsd - this.estimatedUsd));
    parts.lost += estimated;
    const owedToSubAgents = rest < 0 || subAgents.some(({ run }) => !run);
    parts[owedToSubAgents ? 'subAgents' : 'elsewhere'] += rest - estimated;
    for (const part of Object.keys(parts) as (keyof Spending)[]) parts[part] = Math.max(0, round(parts[part]));
    return parts;
  }

  private add(part: keyof Spending, { usd = 0, estimatedUsd = 0 }: Cost = {}): void {
    this.parts[part] += usd;
    this.estimatedUsd += estimatedUsd;
  }
}
