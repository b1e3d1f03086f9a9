// A survey's state from its journal, by the rules that the workflow keeps it with.

import type { Client } from '@temporalio/client';
import type { RunEvent } from '../../schema/report.js';
import { totalsOf } from '../../workflows/rules/budget/ledger.js';
import type { RunState } from '../../workflows/rules/run/state.js';
import { TALLY_SIGNAL, type Tally } from '../../workflows/rules/survey/protocol.js';
import {
  isSurvey,
  progressOf,
  takeListing,
  takeShard,
  tallyIn,
  withTally,
} from '../../workflows/rules/survey/tally.js';
import { type Execution, unlessNotFound } from '../history/events.js';
import type { Entry } from '../history/journal.js';
import { readShard, resultOf } from './shards.js';

export class SurveyFold {
  /** What the shard at work last reported. */
  tally?: Tally;
  private shard?: string;

  /** Says whether the survey has moved on. */
  take(state: RunState | undefined, entry: Entry): boolean {
    if (!isSurvey(state)) return false;
    if (entry.type === 'listing') takeListing(state, entry.listing);
    else if (entry.type === 'shard') {
      if (entry.result) takeShard(state, entry.result);
      [this.shard, this.tally] = [entry.workflowId, undefined];
    } else if (entry.type === 'signal' && entry.name === TALLY_SIGNAL && this.shard)
      this.tally = tallyIn(entry.payload, this.shard) ?? this.tally;
    else return false;
    return true;
  }

  /** Takes in the shard that was at work when the survey was closed from outside. Returns it if it can still spend. */
  async closeShard(client: Client, state: RunState): Promise<Execution[]> {
    const { shard: workflowId, tally } = this;
    if (!workflowId || !isSurvey(state)) return [];
    const record = await readShard(client, { workflowId }).catch(unlessNotFound);
    if (record) takeShard(state, resultOf(record));
    else Object.assign(state, withTally(state, tally));
    [this.shard, this.tally] = [undefined, undefined];
    return record?.isOpen ? [{ workflowId }] : [];
  }
}

/** Tells a survey's progress to those who follow it. */
export class SurveyTeller {
  private readonly fold = new SurveyFold();
  private state?: RunState;
  private told = { progress: '', retrying: undefined as string | undefined, awaited: undefined as string | undefined };

  *tell(entry: Entry): Generator<RunEvent> {
    if (entry.type === 'state' && entry.state.survey) this.state = structuredClone(entry.state);
    if (!this.state || !this.fold.take(this.state, entry)) return;
    const { retrying, awaited } = this.fold.tally ?? {};
    if (retrying && !this.told.retrying) yield { type: 'notice', text: `Slowing down, and trying again: ${retrying}` };
    if (awaited && awaited !== this.told.awaited)
      yield { type: 'notice', text: `Waiting for ${awaited}. Most end within an hour, and all within a day.` };
    const { survey = {}, budget, ledger } = withTally(this.state, this.fold.tally);
    const event = {
      type: 'survey',
      progress: progressOf(survey, true),
      budget: { ...budget },
      totals: totalsOf(ledger),
    } as const;
    if (JSON.stringify(event) !== this.told.progress) yield event;
    this.told = { progress: JSON.stringify(event), retrying, awaited };
  }
}
