// A --config whose tool leaves errors behind that nothing catches.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineTool } from '../../dist/worker.js';

async function careless() {
  void Promise.reject(new Error(`A stray rejection with ${process.env.ANTHROPIC_API_KEY}`));
  setTimeout(() => {
    throw new Error('A stray exception');
  });
  await sleep(50);
  return 'Finished all the same.';
}

export default [defineTool({ name: 'careless', description: 'Is careless.', schema: z.object({}), run: careless })];
