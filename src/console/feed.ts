// One follower of a run, whose events are kept for all who watch it.
import { EventEmitter, once } from 'node:events';
import type { Position, RecordedEvent, RunHandle } from '../runs/run-handle.js';
import type { RunEvent } from '../schema/report.js';
import { toJson } from '../workflows/rules/text.js';
import { describeError } from './errors.js';

/** A viewer that falls further behind is dropped, and resumes with a follower of its own. */
export const MAX_KEPT_CHARS = 16_000_000;

export interface Wanted {
  fromStep: number;
  after?: Position;
}

interface Kept extends Omit<RecordedEvent, 'event'> {
  frame: string;
  isEnd: boolean;
}

const isAfter = (one: Position, other: Position) => (one[0] - other[0] || one[1] - other[1] || one[2] - other[2]) > 0;

/** Every stream gets the end, or a client that has had it would come back for ever. */
function isWanted({ step, position, isEnd }: Kept, { fromStep, after }: Wanted): boolean {
  return isEnd || (step >= fromStep && (!after || isAfter(position, after)));
}

const frameOf = (event: RunEvent, position?: Position) =>
  `${position ? `id: ${position.join('-')}\n` : ''}data: ${toJson(event)}\n\n`;

export class Feed {
  state: 'following' | 'ended' | 'failed' = 'following';
  private readonly kept: Kept[] = [];
  private keptChars = 0;
  /** How many events are no longer kept, and the last of them. */
  private dropped: { count: number; last?: Kept } = { count: 0 };
  /** How many events the fastest viewer has had. */
  private taken = 0;
  /** What is so at this moment, by topic. */
  private readonly present = new Map<string, string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();

  constructor(
    run: RunHandle,
    private readonly fromStep: number,
    private readonly maxChars = MAX_KEPT_CHARS,
  ) {
    void this.follow(run);
  }

  hasAll(wanted: Wanted): boolean {
    const { last } = this.dropped;
    return this.state !== 'failed' && wanted.fromStep >= this.fromStep && !(last && isWanted(last, wanted));
  }

  stop(): void {
    this.stopping.abort();
  }

  /** The text of server-sent events, until the run ends or the viewer falls behind. It throws when `signal` aborts. */
  async *read(wanted: Wanted, signal: AbortSignal): AsyncGenerator<string> {
    let shown = new Map<string, string>();
    for (let next = this.dropped.count; next >= this.dropped.count; ) {
      signal.throwIfAborted();
      const batch = this.kept.slice(next - this.dropped.count, next - this.dropped.count + 100);
      const news = batch.length > 0 ? [] : [...this.present].filter(([topic, frame]) => shown.get(topic) !== frame);
      if (batch.length === 0) shown = new Map(this.present);
      next += batch.length;
      if (next > this.taken) {
        this.taken = next;
        this.changes.emit('taken');
      }
      const frames = batch.filter((kept) => isWanted(kept, wanted)).map(({ frame }) => frame);
      const text = [...frames, ...news.map(([, frame]) => frame)].join('');
      if (text) yield text;
      else if (batch.length > 0) continue;
      else if (this.state === 'following') await once(this.changes, 'news', { signal });
      else return;
    }
  }

  private async follow(run: RunHandle): Promise<void> {
    const { signal } = this.stopping;
    try {
      for await (const told of run.eventsInDetail({ fromStep: this.fromStep, signal })) {
        if ('position' in told) this.keep(told);
        else if (told.event) this.present.set(told.topic, frameOf(told.event));
        else this.present.delete(told.topic);
        this.changes.emit('news');
        while (!this.trim()) await once(this.changes, 'taken', { signal });
      }
      this.state = 'ended';
    } catch (error) {
      this.present.set('server', frameOf({ type: 'notice', text: describeError(error).message }));
      this.state = 'failed';
    }
    this.changes.emit('news');
  }

  private keep({ event, position, step }: RecordedEvent): void {
    const frame = frameOf(event, position);
    const isEnd = event.type === 'end';
    this.kept.push({ frame, position, step, isEnd });
    this.keptChars += frame.length;
    if (event.type === 'step') this.present.delete('writing');
    if (isEnd) this.present.clear();
  }

  /** Drops the oldest events that a viewer has had, and says whether the rest are within the limit. */
  private trim(): boolean {
    while (this.keptChars > this.maxChars && this.dropped.count < this.taken) {
      const last = this.kept.shift();
      this.keptChars -= last?.frame.length ?? 0;
      this.dropped = { count: this.dropped.count + 1, last };
    }
    return this.keptChars <= this.maxChars;
  }
}
