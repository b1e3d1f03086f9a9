// A team's --config: a tool of its own, and a codec without which history cannot be read.
import { z } from 'zod';
import { defineTool } from '../../dist/worker.js';

const flipped = (bytes) => Uint8Array.from(bytes, (byte) => byte ^ 0xff);
const codec = {
  encode: async (payloads) => payloads.map(({ metadata, data }) => ({ metadata, data: data && flipped(data) })),
  decode: (payloads) => codec.encode(payloads),
};

// Like a database pool, this would keep a command alive for ever.
setInterval(() => {}, 1000);

export const tools = [
  defineTool({
    name: 'stock',
    description: 'Says how many of an item are in stock.',
    schema: z.object({ item: z.string() }),
    run: ({ item }) => `There are 12 boxes of ${item} in stock.`,
  }),
];

export default { temporal: { dataConverter: { payloadCodecs: [codec] } } };
