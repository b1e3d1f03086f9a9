import type { Client } from '@temporalio/client';
import { isOpen } from '../../schema/names.js';
import type { RunEvent } from '../../schema/report.js';
import type { Progress } from '../../workflows/rules/run/protocol.js';
import { describeRun, gapNotice, type Link, readChain } from './chain.js';
import { isNotFound } from './events.js';
import { journalOf } from './journal.js';
import { isServed, readDraft, readToolProgress, retryReason, unservedNotice } from './liveness.js';
import { resultAt } from './report.js';
import { readApprovals } from './status.js';
import { Notices, Story } from './story.js';

export interface FollowOptions {
  /** Leave out what came before this step. By default the run is told from its start. */
  fromStep?: number;
  signal?: AbortSignal;
}

/** Orders a run's events in the same way for every reader: a time in history, the entries since, the events since. */
export type Position = [at: number, entry: number, event: number];

export interface RecordedEvent {
  event: RunEvent;
  position: Position;
  /** The run's last step by then. */
  step: number;
}

/** What is so at this moment, until the same topic comes again. With no event, it is no longer so. */
interface LiveEvent {
  topic: string;
  event: RunEvent | undefined;
}

const WRITING_POLL_MS = 400;
const IDLE_POLL_MS = 1500;
const SERVED_CHECK_MS = 10_000;
const FIRST_SERVED_CHECK_MS = 3000;
const DESCRIBE_MS = 4000;

async function statusEvent(client: Client, id: string, story: Story, progress: Progress): Promise<RunEvent[]> {
  const { status, reason = null, detail = null, approvals: ids = [] } = progress;
  if (!isOpen(status)) return [];
  const calls = ids.flatMap((call) => story.call(call) ?? []);
  return [
    { type: 'status', status, reason, detail, approvals: await readApprovals(client, id, ids, calls, progress.held) },
  ];
}

/** What history tells, from the first of these links until the run closes. */
async function* recorded(
  client: Client,
  links: Link[],
  { fromStep = 0, signal }: FollowOptions,
): AsyncGenerator<RecordedEvent> {
  const story = new Story();
  const notices = new Notices();
  let shown = 'running,,';
  let step = links[0]?.steps ?? 0;
  /** The run was reset while it was being followed, and the events that it copied have been told. */
  let copied: Link | undefined;
  let [at, entries, events] = [0, 0, 0];
  const placed = (event: RunEvent): RecordedEvent => ({ event, position: [at, entries, events++], step });
  // The list grows when the last link continues as new, or is reset.
  for (const link of links) {
    const gap = gapNotice(link);
    if (gap) yield placed({ type: 'notice', text: gap });
    for await (const entry of journalOf(client, link, { wait: true, signal })) {
      [at, entries, events] = 'at' in entry && entry.at > at ? [entry.at, 0, 0] : [at, entries + 1, 0];
      if (entry.type === 'reset' && entry.runId === link.runId) copied = undefined;
      const told = () => step >= fromStep && link !== copied;
      for (const event of story.tell(entry)) {
        if (event.type === 'step') step = event.step.step;
        if (event.type === 'survey') step = event.totals.steps;
        if (told()) yield placed(event);
      }
      // The result has them all.
      for (const text of entry.type === 'ended' ? [] : notices.newIn(entry))
        if (told()) yield placed({ type: 'notice', text });
      if (entry.type === 'progress' && told()) {
        const { status, detail, approvals } = entry.progress;
        const now = [status, detail, approvals].join();
        if (now !== shown) yield* (await statusEvent(client, link.workflowId, story, entry.progress)).map(placed);
        shown = now;
      }
      if (link !== links.at(-1)) continue;
      if (entry.type === 'continued') links.push({ workflowId: link.workflowId, runId: entry.next, steps: step });
      const branch = entry.type === 'aborted' ? await branchAfterReset(client, link) : undefined;
      if (branch) links.push(branch);
      if (branch?.wasReset) copied = branch;
      const result = branch ? undefined : await resultAt(client, link, entry);
      if (result) yield placed({ type: 'end', result });
    }
  }
}

/** Where a run goes on, if it was a reset that terminated this link. One that was extended descends from it. */
async function branchAfterReset(client: Client, { workflowId, runId, steps }: Link): Promise<Link | undefined> {
  const links = await readChain(client, workflowId, steps);
  return links.some((link) => link.runId === runId) ? undefined : links.at(-1);
}

/** Looks at what history does not show, while it is quiet. Each finding is told once. */
class LiveMonitor {
  pollMs = WRITING_POLL_MS;
  private checkServedAt = Date.now() + FIRST_SERVED_CHECK_MS;
  private readonly told: Record<string, string | null | undefined> = {};

  constructor(
    private readonly client: Client,
    private readonly id: string,
  ) {}

  sawProgress(): void {
    this.pollMs = WRITING_POLL_MS;
    this.checkServedAt = Date.now() + FIRST_SERVED_CHECK_MS;
  }

  private *news(
    topic: string,
    text: string | null | undefined,
    type: 'notice' | 'writing' | 'progress' = 'notice',
  ): Generator<LiveEvent> {
    if ((text || '') !== (this.told[topic] || '')) yield { topic, event: text ? { type, text } : undefined };
    this.told[topic] = text;
  }

  async look(): Promise<LiveEvent[]> {
    const { client, id } = this;
    try {
      const description = await client.withDeadline(Date.now() + DESCRIBE_MS, () => describeRun(client, id));
      const writing = await readDraft(client, description);
      this.pollMs = writing === undefined ? IDLE_POLL_MS : WRITING_POLL_MS;
      const retrying = retryReason(description);
      const events = [
        ...this.news('server', null),
        ...this.news('writing', writing, 'writing'),
        ...this.news('progress', await readToolProgress(client, description), 'progress'),
        ...this.news('retrying', retrying && `Trying again: ${retrying}`),
      ];
      if (Date.now() < this.checkServedAt || description.status.name !== 'RUNNING') return events;
      this.checkServedAt = Date.now() + SERVED_CHECK_MS;
      const served = await isServed(client, description);
      return [...events, ...this.news('worker', served ? null : unservedNotice(id, description.taskQueue))];
    } catch (error) {
      if (isNotFound(error)) return [];
      return [...this.news('server', 'Temporal cannot be reached. The run is safe, and this goes on when it is back.')];
    }
  }
}

/** Everything that happens to a run, ending with its result. */
export async function* follow(client: Client, id: string, options: FollowOptions = {}): AsyncGenerator<RunEvent> {
  for await (const { event } of followInDetail(client, id, options)) if (event) yield event;
}

/** As `follow`, for a reader that keeps the events for others. */
export async function* followInDetail(
  client: Client,
  id: string,
  options: FollowOptions,
): AsyncGenerator<RecordedEvent | LiveEvent> {
  const leaving = new AbortController();
  const signal = options.signal ? AbortSignal.any([leaving.signal, options.signal]) : leaving.signal;
  const history = recorded(client, await readChain(client, id, options.fromStep), { ...options, signal });
  const monitor = new LiveMonitor(client, id);
  let timer: NodeJS.Timeout | undefined;
  try {
    for (;;) {
      const next = history.next();
      // It is abandoned if the caller leaves while the monitor's events are being told.
      next.catch(() => {});
      for (let arrived = false; !arrived; ) {
        const quiet = new Promise((resolve) => {
          timer = setTimeout(resolve, monitor.pollMs);
        });
        const noticed = await Promise.race([next.then(() => undefined), quiet.then(() => monitor.look())]);
        clearTimeout(timer);
        arrived = noticed === undefined;
        yield* noticed ?? [];
      }
      const { done, value } = await next;
      if (done) return;
      monitor.sawProgress();
      yield value;
    }
  } finally {
    clearTimeout(timer);
    leaving.abort();
  }
}
