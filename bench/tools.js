// The config module of the benchmark's `dogged worker`.
import { z } from 'zod';
import { defineTool } from '../dist/worker.js';
import { sliceOf } from './workload.js';

export default [
  defineTool({
    name: 'slice',
    description: 'Gives source code.',
    schema: z.object({ n: z.number(), chars: z.number() }),
    run: ({ n, chars }) => sliceOf(n, chars),
  }),
];
