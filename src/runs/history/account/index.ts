// What a report tells of a run beyond its result, gathered in one pass over its journal.

import { shorten } from '../../../report/shorten.js';
import type { Inheritance, Spending, Step, StepCall, SubAgentReport, ToldMessage } from '../../../schema/report.js';
import type { Totals } from '../../../schema/result.js';
import type { ToolOutput } from '../../../schema/tool-output.js';
import { webAddressesIn } from '../../../workflows/rules/addresses.js';
import type { Spend } from '../../../workflows/rules/budget/ledger.js';
import { sourcesOf } from '../../../workflows/rules/conversation/conversation.js';
import { blocksOf } from '../../../workflows/rules/conversation/messages.js';
import { type Checkpoint, DELEGATE } from '../../../workflows/rules/run/protocol.js';
import type { Entry } from '../journal.js';
import { Story } from '../story.js';
import { QueryTally } from './queries.js';
import { SourceTally } from './sources.js';

/** The web addresses that stood in what a run was shown. */
export class LinkTally {
  private readonly given = new Set<string>();

  add(addresses: string[] = []): void {
    for (const address of addresses) this.given.add(address);
  }

  /** A computed value, a sub-agent's report, a reading of a picture and an echo of the arguments can all be the model's own words. */
  addOutput({ origin, text }: Pick<ToolOutput, 'origin' | 'text'>, args?: unknown): void {
    if (origin?.kind === 'computed' || origin?.kind === 'quotes' || origin?.kind === 'picture') return;
    const written = new Set(webAddressesIn(JSON.stringify(args) ?? ''));
    this.add(webAddressesIn(text).filter((address) => !written.has(address)));
  }

  within(answer: string | null): string[] {
    return [...new Set(webAddressesIn(answer ?? ''))].filter((address) => this.given.has(address));
  }
}

type Cost = Partial<Pick<Spend, 'usd' | 'estimatedUsd'>>;

const round = (usd: number) => Math.round(usd * 1e9) / 1e9 || 0;

/** Sorts what a run's history shows it to have spent by what the money paid for. */
class SpendingTally {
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

/** A report of 10,000 steps must still fit in memory and in a page. */
const RESULT_CHARS = 2000;
/** The requests for a summary and for structured output, which their steps already show. */
const ROUTINE = /^(?:CHECKPOINT|FORMAT):/;
const DENIAL = 'error: not run: the user denied this call.';

export class Account {
  readonly timeline: Step[] = [];
  readonly told: ToldMessage[] = [];
  readonly sources = new SourceTally();
  readonly links = new LinkTally();
  readonly queries = new QueryTally();
  readonly spending = new SpendingTally();
  /** Present on a fork. */
  inheritance?: Inheritance;
  /** The folder that the run's file tools read, on the worker that began it. */
  root?: string;
  /** The tools whose calls are runs of their own. */
  readonly childTools = [DELEGATE];
  private readonly story = new Story();
  private started = false;

  take(entry: Entry): void {
    this.spending.take(entry);
    if (entry.type === 'started' && !this.started) this.inheritance = Object(entry.input).inheritance;
    if (entry.type === 'state' && !this.started) {
      this.started = true;
      for (const source of sourcesOf(entry.state.conversation))
        this.links.addOutput(source, source.origin.kind === 'tool' && source.origin.call);
      this.queries.add(sourcesOf(entry.state.conversation));
      this.childTools.push(...entry.state.setup.tools.flatMap(({ name, surveys }) => (surveys ? name : [])));
      this.root = entry.state.setup.root?.path;
      this.sources.inherit(entry.state, this.inheritance);
    }
    if (entry.type === 'tool' && !('error' in entry.outcome)) {
      const call = this.story.call(entry.call);
      this.links.addOutput(entry.outcome, call?.args);
      if (call) this.sources.addOutput(call, entry.outcome);
    }
    for (const event of this.story.tell(entry)) {
      if (event.type === 'observation' && event.call.result.isError)
        this.addFailure(event.call, event.call.result.text);
      if (event.type !== 'step') continue;
      this.closeStep();
      this.timeline.push(event.step);
    }
    if (entry.type !== 'checkpoint') return;
    this.addTold(entry.checkpoint);
    this.queries.add(sourcesOf({ messages: entry.checkpoint.added }));
  }

  /** Shortens the last step's results, once no later entry can replace them. */
  closeStep(): void {
    for (const { result } of this.timeline.at(-1)?.calls ?? []) {
      if (result) result.text = shorten(result.text, RESULT_CHARS);
    }
  }

  private addFailure(call: StepCall, error: string): void {
    this.sources.addFailure(call, error);
    if (!error.startsWith(DENIAL)) return;
    const text = `Denied call ${call.id} to ${call.tool}.${error.slice(DENIAL.length)}`;
    this.told.push({ step: Number.parseInt(call.id, 10), by: 'user', text });
  }

  private addTold({ added, ledger: { steps: step } }: Checkpoint): void {
    for (const { meta, text } of added.flatMap(({ content }) => blocksOf(content, 'text'))) {
      if (!meta || (meta === 'instruction' && ROUTINE.test(text))) continue;
      this.told.push({ step, by: meta === 'steering' ? 'user' : 'run', text });
    }
  }
}
