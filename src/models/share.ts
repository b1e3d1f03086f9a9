import { setTimeout as sleep } from 'node:timers/promises';

/** A burst of new runs can hold every call up for seconds, while each fetches its conversation. */
const PATIENCE_MS = 15_000;
const LOOK_MS = 100;

/**
 * The share of a worker's activity slots that model calls may keep. A call past it waits while others are ending, since
 * each ending frees a slot for a tool. When none is, it gives its slot back.
 */
export class ModelShare {
  private held = 0;
  private lastEndedAt = 0;

  constructor(private readonly size = Infinity) {}

  get isFull(): boolean {
    return this.held >= this.size;
  }

  /** Gives nothing if the work was never begun. */
  async run<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result | undefined> {
    for (const since = Date.now(); this.isFull; await sleep(LOOK_MS, undefined, { signal })) {
      if (Date.now() - Math.max(since, this.lastEndedAt) > PATIENCE_MS) return undefined;
    }
    this.held++;
    try {
      return await work();
    } finally {
      this.held--;
      this.lastEndedAt = Date.now();
    }
  }
}
