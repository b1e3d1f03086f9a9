// A worker process for faults to be aimed at. Its parent does the work of its tools, and so can watch and hold them.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import Anthropic from '@anthropic-ai/sdk';
import { Context } from '@temporalio/activity';
import { NativeConnection } from '@temporalio/worker';
import { z } from 'zod';
import { createWorker, defineTool } from '../../dist/worker.js';
import { TOOL_FAULTS } from './faults.js';

const { address, taskQueue, apiKey, temporal, holdsContinueAsNew, ...options } = JSON.parse(process.argv[2]);

const replies = new EventEmitter();
process.on('message', ({ id, value }) => replies.emit(id, value));
process.on('disconnect', () => process.exit(1));

async function askParent(question) {
  const id = randomUUID();
  process.send({ id, question });
  return (await once(replies, id))[0];
}

function tool(name, settings) {
  return defineTool({
    name,
    description: `The ${name} tool.`,
    schema: z.object({ page: z.string() }),
    async run({ page }, { runId, idempotencyKey }) {
      const { text, fault } = await askParent({ runId, tool: name, page, idempotencyKey });
      if (fault === 'kills its worker') process.exit(1);
      return fault ? TOOL_FAULTS[fault](text) : text;
    },
    ...settings,
  });
}

/** Each run shares a scripted model, and so a bill, with its sub-agents alone. Its id ends in the model's port. */
function fetchFromOwnModel(address, init) {
  const url = new URL(address);
  url.port = Context.current().info.workflowExecution.workflowId.split('~')[0].split('-').at(-1);
  return fetch(url, init);
}

/** Changes nothing, but stops the workflow task that continues this question's run as new just before it is sent. */
const holdingCodec = {
  decode: async (payloads) => payloads,
  async encode(payloads) {
    const text = Buffer.from(payloads[0]?.data ?? '').toString();
    if (text.startsWith('{"state":') && text.includes(holdsContinueAsNew)) await askParent({ continuing: true });
    return payloads;
  },
};

const worker = await createWorker({
  root: import.meta.dirname,
  taskQueue,
  anthropic: new Anthropic({ apiKey, baseURL: 'http://127.0.0.1', fetch: fetchFromOwnModel }),
  tools: [tool('lookup'), tool('send', { sideEffects: true }), tool('probe', { timeoutMs: 3000 })],
  ...options,
  temporal: {
    connection: await NativeConnection.connect({ address }),
    dataConverter: { payloadCodecs: holdsContinueAsNew ? [holdingCodec] : [] },
    ...temporal,
  },
});
const running = worker.run();
process.send({ ready: true });
await running;
process.exit(0);
