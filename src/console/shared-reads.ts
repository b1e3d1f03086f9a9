import type { Dogged } from '../runs/dogged.js';

/** How old an answer can be in what history does not show, such as whether a worker is up. */
const KEEP_MS = 2000;

interface Reading<Value> {
  /** How far the run's history had got before this began. */
  version: string;
  value: Promise<Value>;
  timer?: NodeJS.Timeout;
}

export class SharedReads<Value> {
  private readonly readings = new Map<string, Reading<Value>>();

  constructor(
    private readonly dogged: Dogged,
    private readonly keepMs = KEEP_MS,
  ) {}

  /** A run is read once at a time for each `variant`, and never answered from before its latest event. */
  async read(id: string, variant: unknown, read: () => Promise<Value>): Promise<Value> {
    const { runId, historyLength } = await this.dogged.get(id).describe();
    const [key, version] = [`${variant} ${id}`, `${runId} ${historyLength}`];
    const earlier = this.readings.get(key);
    if (earlier?.version === version) return earlier.value;
    if (earlier) await earlier.value.catch(() => {});
    const current = this.readings.get(key);
    if (current && current !== earlier) return current.value;

    // The timer would keep a reading in memory after it has been replaced.
    clearTimeout(earlier?.timer);
    const reading: Reading<Value> = { version, value: read() };
    const forget = () => this.readings.get(key) === reading && this.readings.delete(key);
    this.readings.set(key, reading);
    reading.value.then(() => {
      reading.timer = setTimeout(forget, this.keepMs).unref();
    }, forget);
    return reading.value;
  }
}
