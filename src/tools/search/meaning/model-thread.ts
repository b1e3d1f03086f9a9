// Runs the local model. Its first message names the files, and each later one has texts.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { Tokenizer } from '@huggingface/tokenizers';
import pLimit from 'p-limit';
import { builtFile } from '../../../platform/children.js';

/** Only a long query, or a piece that is nearly all symbols, has more. */
const MAX_TOKENS = 512;

const port = parentPort as MessagePort;
const [{ files }] = await once(port, 'message');
const onnx: typeof import('onnxruntime-web') = await import(builtFile('onnxruntime/ort.wasm.min.mjs').href);
onnx.env.wasm.numThreads = 1;
const tokenizer = new Tokenizer(JSON.parse(readFileSync(files[0], 'utf8')), {});
const session = await onnx.InferenceSession.create(readFileSync(files[1]));

/** One text at a time: the model is quantised over its whole input, so others in a batch would change the vector. */
async function embed(text: string): Promise<number[]> {
  const { ids } = tokenizer.encode(text);
  ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
  const tensor = (values: number[]) => new onnx.Tensor('int64', BigInt64Array.from(values, BigInt), [1, ids.length]);
  const { last_hidden_state: states } = await session.run({
    input_ids: tensor(ids),
    attention_mask: tensor(ids.map(() => 1)),
    token_type_ids: tensor(ids.map(() => 0)),
  });
  const values = states?.data as Float32Array;
  const mean = Array(values.length / ids.length).fill(0);
  for (let at = 0; at < values.length; at++) mean[at % mean.length] += (values[at] ?? 0) / ids.length;
  return mean;
}

const oneAtATime = pLimit(1);
port.on('message', async ({ id, texts }: { id: number; texts: string[] }) => {
  port.postMessage({ id, vectors: await Promise.all(texts.map((text) => oneAtATime(embed, text))) });
});
port.postMessage({});
