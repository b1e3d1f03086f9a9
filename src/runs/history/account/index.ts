// What a report tells of a run beyond its result, gathered in one pass over its journal.

import { shorten } from '../../../report/shorten.js';
import type { Inheritance, Step, StepCall, ToldMessage } from '../../../schema/report.js';
import { sourcesOf } from '../../../workflows/rules/conversation/conversation.js';
import { blocksOf } from '../../../workflows/rules/conversation/messages.js';
import type { Checkpoint } from '../../../workflows/rules/run/protocol.js';
import type { Entry } from '../journal.js';
import { Story } from '../story.js';
import { LinkTally } from './links.js';
import { SourceTally } from './sources.js';
import { SpendingTally } from './spending.js';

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
  readonly spending = new SpendingTally();
  /** Present on a fork. */
  inheritance?: Inheritance;
  /** The folder that the run's file tools read, on the worker that began it. */
  root?: string;
  private readonly story = new Story();
  private started = false;

  take(entry: Entry): void {
    this.spending.take(entry);
    if (entry.type === 'started' && !this.started) this.inheritance = Object(entry.input).inheritance;
    if (entry.type === 'state' && !this.started) {
      this.started = true;
      for (const source of sourcesOf(entry.state.conversation))
        this.links.addOutput(source, source.origin.kind === 'tool' && source.origin.call);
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
    if (entry.type === 'checkpoint') this.addTold(entry.checkpoint);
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
