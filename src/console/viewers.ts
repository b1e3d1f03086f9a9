import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { Dogged } from '../runs/dogged.js';
import { Refusal } from './errors.js';
import { Feed, type Wanted } from './feed.js';

export const MAX_STREAMS = 500;
/** A page that is reloaded finds its follower still there. */
const LINGER_MS = 5000;
/** Keeps proxies from closing a quiet stream. */
const PING_MS = 15_000;

interface Shared {
  key: string;
  feed: Feed;
  viewers: number;
  timer?: NodeJS.Timeout;
}

export class Viewers {
  private readonly feeds = new Set<Shared>();
  private streams = 0;

  constructor(
    private readonly dogged: Dogged,
    private readonly maxStreams = MAX_STREAMS,
  ) {}

  /** A run's events as server-sent events. */
  async stream(c: Context, id: string, wanted: Wanted): Promise<Response> {
    const { runId, status, raw } = await this.dogged.get(id).describe();
    if (this.streams >= this.maxStreams) {
      throw new Refusal('too_many', `This server has ${this.maxStreams} event streams open, which is its limit.`);
    }
    // Nobody reads the body of these, so its end would never be noticed.
    if (c.req.method === 'HEAD' || c.req.raw.signal.aborted) return c.body(null);
    // An extension has a new first run. Continue-as-new and resets, which a follower goes through, keep it.
    const isOpen = status.name === 'RUNNING';
    const key = `${isOpen ? `from ${raw.workflowExecutionInfo?.firstRunId}` : `to ${runId}`} ${id}`;
    const fits = ({ key: other, feed }: Shared) =>
      other === key && feed.hasAll(wanted) && !(isOpen && feed.state === 'ended');
    const shared = [...this.feeds].find(fits) ?? {
      key,
      feed: new Feed(this.dogged.get(id), wanted.fromStep),
      viewers: 0,
    };

    c.header('X-Accel-Buffering', 'no');
    return streamSSE(c, async (stream) => {
      const left = new AbortController();
      stream.onAbort(() => left.abort());
      const ping = setInterval(() => void stream.write(': ping\n\n'), PING_MS);
      this.join(shared);
      try {
        // The headers are sent with the first bytes.
        void stream.write(': open\n\n');
        for await (const text of shared.feed.read(wanted, left.signal)) await stream.write(text);
      } catch (error) {
        if (!left.signal.aborted) throw error;
      } finally {
        clearInterval(ping);
        this.leave(shared);
      }
    });
  }

  close(): void {
    for (const shared of this.feeds) this.drop(shared);
  }

  private join(shared: Shared): void {
    clearTimeout(shared.timer);
    this.feeds.add(shared);
    shared.viewers++;
    this.streams++;
  }

  private leave(shared: Shared): void {
    this.streams--;
    if (--shared.viewers === 0) shared.timer = setTimeout(() => this.drop(shared), LINGER_MS).unref();
  }

  private drop(shared: Shared): void {
    shared.feed.stop();
    this.feeds.delete(shared);
  }
}
