import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { call } from '../support/shop.js';
import { MAIN, newUser, scratch } from './support.js';

test('with a linked command, a config and its own modules import dogged and zod from a folder with no project', async () => {
  const folder = scratch({
    'tools.mjs': "import { stock } from './stock.mjs';\nexport default [stock];",
    'stock.mjs': `
      import { defineTool, ToolError } from 'dogged/worker';
      import { z } from 'zod';
      export const stock = defineTool({
        name: 'stock',
        description: 'Counts.',
        schema: z.object({ product: z.string() }),
        run({ product }) { throw new ToolError('There is no ' + product); },
      });`,
  });
  const main = join(folder, 'dogged');
  symlinkSync(MAIN, main);
  const user = await newUser(({ results }) => results[0]?.text ?? call('stock', { product: 'kettle' }));
  const { answer } = await user.json(['run', 'Any kettles?', '--config', join(folder, 'tools.mjs')], { main });
  expect(answer).toContain('There is no kettle');
});
