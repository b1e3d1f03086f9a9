import type { Client } from '@temporalio/client';
import { DoggedError } from '../core/errors.js';
import type { Report, Step } from '../core/run/report.js';
import type { RunResult } from '../core/run/result.js';
import { plural } from '../core/text.js';
import { chainOf, gapNotice, type Link } from './chain.js';
import { type Entry, journalOf } from './journal.js';
import { Rebuilder } from './rebuild.js';
import { publicResult, readStatus } from './status.js';
import { Story } from './story.js';

/** A report of 10,000 steps must still fit in memory and in a page. */
const RESULT_CHARS = 2000;

/** The result of a Temporal run that an entry closes. One that was closed from outside is read again for it. */
export async function resultAt(client: Client, link: Link, entry: Entry): Promise<RunResult | undefined> {
  if (entry.type === 'ended') return publicResult(entry.result);
  if (entry.type !== 'aborted') return undefined;
  const rebuilder = new Rebuilder(link.workflowId);
  for await (const earlier of journalOf(client, link)) rebuilder.take(earlier);
  return rebuilder.abort(entry.verdict);
}

/** Every model call that got a reply, oldest first, across the whole chain. */
export async function* stepsOf(client: Client, id: string, onNotice?: (notice: string) => void): AsyncGenerator<Step> {
  const story = new Story();
  for (const link of await chainOf(client, id)) {
    const gap = gapNotice(link);
    if (gap) onNotice?.(gap);
    for await (const entry of journalOf(client, link)) {
      for (const event of story.tell(entry)) if (event.type === 'step') yield event.step;
    }
  }
}

function shortenResults(step: Step | undefined): void {
  for (const { result } of step?.calls ?? []) {
    if (!result || result.text.length <= RESULT_CHARS) continue;
    const left = plural(result.text.length - RESULT_CHARS, 'more character');
    result.text = `${result.text.slice(0, RESULT_CHARS).toWellFormed()}\n[${left}, in the Temporal UI]`;
  }
}

/** The report of one round: by default the latest. Its timeline starts at the run's first step. */
export async function readReport(client: Client, id: string, wanted?: number): Promise<Report> {
  const links = await chainOf(client, id);
  const gaps = links.flatMap((link) => gapNotice(link) ?? []);
  const story = new Story();
  const timeline: Step[] = [];
  let round = 1;
  let startedAt: string | undefined;
  const reportOf = (result: RunResult, endedAt: string | null): Report => {
    shortenResults(timeline.at(-1));
    return { ...result, notices: [...gaps, ...result.notices], startedAt: startedAt ?? '', endedAt, round, timeline };
  };

  for (const link of links) {
    for await (const entry of journalOf(client, link)) {
      if (entry.type === 'started') startedAt ??= new Date(entry.at).toISOString();
      if (entry.type === 'state') ({ round, startedAt } = entry.state);
      for (const event of story.tell(entry)) {
        if (event.type !== 'step') continue;
        shortenResults(timeline.at(-1));
        timeline.push(event.step);
      }
      if (!('at' in entry) || (wanted === undefined ? link !== links.at(-1) : round !== wanted)) continue;
      const result = await resultAt(client, link, entry);
      if (result) return reportOf(result, new Date(entry.at).toISOString());
    }
  }
  if (wanted === undefined || wanted === round) return reportOf(await readStatus(client, id), null);
  const cause = wanted < round ? 'retention has removed it' : `its latest is ${round}`;
  throw new DoggedError('not_found', `Run "${id}" has no round ${wanted}: ${cause}.`);
}
