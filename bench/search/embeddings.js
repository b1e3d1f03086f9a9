// A loopback embeddings server that takes next to no time, for measuring all that is not the model.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** As many as the local model has. */
const DIMENSIONS = 384;

/** Texts that share words get near vectors. */
function embed(text) {
  const vector = Array(DIMENSIONS).fill(0);
  for (const word of text.toLowerCase().split(/\W+/)) {
    let seed = [...word].reduce((hash, letter) => (hash * 131 + letter.charCodeAt(0)) % 2_147_483_647, 1);
    for (let count = 0; count < 8; count++) {
      seed = (seed * 48_271) % 2_147_483_647;
      vector[seed % DIMENSIONS] += seed & 1024 ? 1 : -1;
    }
  }
  return vector;
}

export async function withEmbeddingsServer(work) {
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: embed(text) })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return work(`http://127.0.0.1:${server.address().port}/v1`).finally(() => server.close().closeAllConnections());
}
