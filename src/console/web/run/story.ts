// A run's events, folded into what its page shows. Events that come twice, or earlier steps that come later, fit in.
import type { RunEvent, Step } from '../../../schema/report.js';
import type { Totals } from '../../../schema/result.js';
import { type PlanItem, splitPlan } from './plan.js';

type Told = Extract<RunEvent, { type: 'told' }>;

/** It is replaced when it changes, so that the others need no drawing. */
export interface Entry {
  key: string;
  step: Step;
  totals: Totals;
  plan?: PlanItem[];
  /** The reply without its plan. */
  said: string;
  /** What the model was told after this step. */
  told: Told[];
}

export class Story {
  /** Oldest first. */
  readonly entries: Entry[] = [];
  /** What the model is writing, or a slow tool is doing. */
  live = '';

  /** A function that takes the events of one stream. */
  reader(): (event: RunEvent) => void {
    let key: string | undefined;
    return (event) => {
      if (event.type === 'step') key = this.add(event.step, event.totals);
      if (event.type === 'told') this.change(key, ({ told }) => ({ told: [...told, event] }));
      if (event.type === 'observation') {
        this.change(key, ({ step }) => ({
          step: { ...step, calls: step.calls.map((call) => (call.id === event.call.id ? event.call : call)) },
        }));
      }
      if (key !== this.entries.at(-1)?.key) return;
      this.live = event.type === 'writing' || event.type === 'progress' ? event.text : '';
    };
  }

  private add(step: Step, totals: Totals): string {
    const key = `${step.ts} ${step.step} ${step.kind}`;
    const index = this.entries.findLastIndex((entry) => entry.key <= key);
    if (this.entries[index]?.key === key) {
      this.change(key, () => ({ told: [] }));
      return key;
    }
    // A list under "Plan" in an answer is part of the answer.
    const { plan, rest } = step.calls.length > 0 ? splitPlan(step.text) : { plan: undefined, rest: step.text };
    this.entries.splice(index + 1, 0, { key, step, totals, plan, said: rest, told: [] });
    return key;
  }

  private change(key: string | undefined, update: (entry: Entry) => Partial<Entry>): void {
    const index = this.entries.findLastIndex((entry) => entry.key === key);
    const entry = this.entries[index];
    if (entry) this.entries[index] = { ...entry, ...update(entry) };
  }
}
