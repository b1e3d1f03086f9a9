import { chainOf } from '../../src/history/chain.js';

/** The raw history of each Temporal run behind a run's id. */
export async function historiesOf(client, id) {
  const links = await chainOf(client, id);
  return Promise.all(links.map(({ runId }) => client.workflow.getHandle(id, runId).fetchHistory()));
}

/** The size of the largest payload anywhere in a value. */
export function largestPayload(value) {
  if (value instanceof Uint8Array || ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((most, item) => Math.max(most, largestPayload(item)), 0);
}
