import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { contentHash } from '../../platform/content-hash.js';
import type { Citation } from '../../schema/citation.js';
import { DoggedError } from '../../schema/errors.js';
import type { Inheritance, Report, Step } from '../../schema/report.js';
import type { RunResult } from '../../schema/result.js';
import { jsonBytes, lastWithin, oneLine } from '../../workflows/rules/text.js';
import { withGrid } from '../surveys/grid.js';
import { Account } from './account/index.js';
import { readInheritedSubAgents, readSubAgents } from './account/sub-agents.js';
import { gapNotice, type Link, readChain } from './chain.js';
import { type Entry, journalOf } from './journal.js';
import { publicResult, readExecution } from './reading.js';
import { readStatus } from './status.js';
import { Notices, Story } from './story.js';

/** Marks the quotes whose files are no longer as the run read them. Where the root is not at hand, nothing is known. */
async function withChanges(
  citations: Citation[],
  root: string | undefined,
  hashes = new Map<string, string | undefined>(),
): Promise<Citation[]> {
  if (root === undefined || !existsSync(root)) return citations;
  const changed = new Set<Citation>();
  for (const citation of citations) {
    for (const { path, hash } of citation.files ?? []) {
      const absolute = join(root, path);
      if (hash && !hashes.has(path)) hashes.set(path, await contentHash(absolute));
      const now = hashes.get(path);
      if (hash && (now ? now !== hash : isGone(absolute))) changed.add(citation);
    }
  }
  return citations.map((citation) => (changed.has(citation) ? { ...citation, changed: true } : citation));
}

/** A file that this account may not look at is not gone. */
function isGone(path: string): boolean {
  try {
    return !statSync(path, { throwIfNoEntry: false })?.isFile();
  } catch {
    return false;
  }
}

/** With the other lists and the state, this still fits one payload. */
const INHERITED_BYTES = 200_000;
const QUESTION_CHARS = 1500;
const LINKS_AT_ONCE = 3;

/** The result of a Temporal run that an entry closes. One that was reset or closed from outside is read again for it. */
export async function resultAt(client: Client, link: Link, entry: Entry): Promise<RunResult | undefined> {
  const isOwn = entry.type === 'ended' && !link.wasReset;
  if (isOwn) return publicResult(entry.result);
  return entry.type === 'ended' || entry.type === 'aborted' ? (await readExecution(client, link)).result : undefined;
}

/** Every model call that got a reply, oldest first, across the whole chain. */
export async function* stepsOf(client: Client, id: string, onNotice?: (notice: string) => void): AsyncGenerator<Step> {
  const story = new Story();
  const notices = new Notices();
  for (const link of await readChain(client, id)) {
    const gap = gapNotice(link);
    if (gap) onNotice?.(gap);
    for await (const entry of journalOf(client, link)) {
      for (const event of story.tell(entry)) if (event.type === 'step') yield event.step;
      for (const notice of notices.newIn(entry)) onNotice?.(notice);
    }
  }
}

/** A sub-agent that was extended later did that work for its user, not for its parent. */
const subAgentReader = (client: Client) => (id: string) => readReport(client, id, 1, { probe: false });

/** What a run's report would list once this step's results were in. A fork keeps it, since that history may be removed. */
export async function inheritanceAfter(client: Client, id: string, step: number): Promise<Inheritance> {
  const account = new Account();
  chain: for (const link of await readChain(client, id)) {
    for await (const entry of journalOf(client, link)) {
      account.take(entry);
      if (entry.type === 'checkpoint' && entry.checkpoint.ledger.steps >= step) break chain;
    }
  }
  const own = await readSubAgents(id, account, subAgentReader(client));
  const { subAgents: earlier = [], leftOut = 0 } = account.inheritance ?? {};
  const subAgents = [...earlier, ...own].map(({ id, call, question }) => ({
    id,
    call,
    question: oneLine(question, QUESTION_CHARS),
  }));
  const { sources, unread } = account.sources.list();
  // Hits come first, so that they are the first to go.
  const ranked = sources.toSorted((a, b) => Number(b.kind === 'match') - Number(a.kind === 'match'));
  const kept = {
    sources: jsonBytes(sources) <= INHERITED_BYTES ? sources : lastWithin(ranked, INHERITED_BYTES),
    unread: lastWithin(unread, INHERITED_BYTES / 4),
    subAgents: lastWithin(subAgents, INHERITED_BYTES / 4),
  };
  const count = (lists: object) => Object.values(lists).flat().length;
  return { ...kept, leftOut: leftOut + count({ sources, unread, subAgents }) - count(kept) };
}

/** Each link's journal in turn. The next few are fetched meanwhile, so that Temporal and this process both work. */
async function* readAhead(client: Client, links: Link[]) {
  async function read(link: Link) {
    const entries: Entry[] = [];
    for await (const entry of journalOf(client, link)) entries.push(entry);
    return { link, entries };
  }
  const begun: ReturnType<typeof read>[] = [];
  for (const link of links) {
    const reading = read(link);
    // It is abandoned if the round that is wanted ends before it.
    reading.catch(() => {});
    if (begun.push(reading) === LINKS_AT_ONCE) yield* begun.splice(0, 1);
  }
  yield* begun;
}

/** The report of one round: by default the latest. Its timeline starts at the run's first step. */
export async function readReport(client: Client, id: string, wanted?: number, { probe = true } = {}): Promise<Report> {
  const links = await readChain(client, id);
  const gaps = links.flatMap((link) => gapNotice(link) ?? []);
  const account = new Account();
  let round = 1;
  let startedAt = '';

  async function finish(result: RunResult, endedAt: string | null, link?: Link): Promise<Report> {
    if (result.survey && link) {
      const { state } = await readExecution(client, link);
      const report = await withGrid(
        client,
        { ...result, startedAt, endedAt, round, root: account.root, timeline: [] },
        state?.survey,
      );
      const hashes = new Map();
      // Hashing every file is too slow for a grid that is being watched as it fills.
      for (const { cells } of (endedAt && report.survey?.rows) || [])
        for (const cell of Object.values(cells))
          cell.citations = await withChanges(cell.citations, account.root, hashes);
      return report;
    }
    account.closeStep();
    const subAgents = await readSubAgents(id, account, subAgentReader(client));
    const { subAgents: earlier = [], leftOut = 0 } = account.inheritance ?? {};
    if (leftOut > 0)
      gaps.push(
        `Of the sources from before the fork, ${leftOut.toLocaleString('en-US')} more are listed only in the earlier run's report.`,
      );
    return {
      ...result,
      citations: await withChanges(result.citations, account.root),
      notices: [...gaps, ...result.notices],
      startedAt,
      endedAt,
      round,
      root: account.root,
      timeline: account.timeline,
      ...account.sources.list(),
      links: account.links.within(result.answer),
      ...account.queries.citedIn(result.citations),
      spending: account.spending.settle(result, subAgents),
      subAgents: [...(await readInheritedSubAgents(earlier, subAgentReader(client))), ...subAgents],
      told: account.told,
    };
  }

  for await (const { link, entries } of readAhead(client, links)) {
    for (const entry of entries) {
      if (entry.type === 'started') startedAt ||= new Date(entry.at).toISOString();
      if (entry.type === 'state') ({ round, startedAt } = entry.state);
      account.take(entry);
      if (!('at' in entry) || (wanted === undefined ? link !== links.at(-1) : round !== wanted)) continue;
      const result = await resultAt(client, link, entry);
      if (result) return finish(result, new Date(entry.at).toISOString(), link);
    }
  }
  if (wanted === undefined || wanted === round)
    return finish(await readStatus(client, id, { probe }), null, links.at(-1));
  const cause = wanted < round ? 'retention has removed it' : `its latest is ${round}`;
  throw new DoggedError('not_found', `Run "${id}" has no round ${wanted}: ${cause}.`);
}
