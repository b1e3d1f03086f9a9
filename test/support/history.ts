import { readChain } from '../../src/runs/history/chain.js';
import { eventsOf } from '../../src/runs/history/events.js';
import { collect } from './waiting.js';

/** The raw history of each Temporal run behind a run's id. */
export async function historiesOf(client, id) {
  const links = await readChain(client, id);
  return Promise.all(links.map(async (link) => ({ events: await collect(eventsOf(client, link)) })));
}

/** The size of the largest payload anywhere in a value. */
export function largestPayload(value) {
  if (value instanceof Uint8Array || ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((most, item) => Math.max(most, largestPayload(item)), 0);
}
