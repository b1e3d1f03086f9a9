import type { Dogged } from '../runs/dogged.js';

/** How old an answer can be in what history does not show, such as whether a worker is up. */
const KEEP_MS = 2000;

interface Reading<Value> {
  /** How far the run's history had got before this began. */
  version: string;
  value: Promise<Value>;
}

export class SharedReads<Value> {
  private readonly readings = new Map<string, Reading<Value>>();

  constructor(private readonly dogged: Dogged) {}

  /** A run is read once at a time for each `variant`, and never answered from before its latest event. */
  async read(id: string, variant: unknown, read: () => Promise<Value>): Promise<Value> {
    const { runId, historyLength } = await this.dogged.get(id).describe();
    const [key, version] = [`${variant} ${id}`, `${runId} ${historyLength}`];
    const earlier = this.readings.get(key);
    if (earlier?.version === version) return earlier.value;
    if (earlier) await earlier.value.catch(() => {});
    const current = this.readings.get(key);
    if (current && current !== earlier) return current.value;

    const reading = { version, value: read() };
    const forget = () => this.readings.get(key) === reading && this.readings.delete(key);
    this.readings.set(key, reading);
    reading.value.then(() => setTimeout(forget, KEEP_MS).unref(), forget);
    return reading.value;
  }
}
