import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Library from '@observablehq/plot';

let loaded: { Plot: typeof Library; document: unknown } | undefined;

/** `renderReport` is synchronous, and not every host can `require` an ES module. So Plot's script builds are run. */
export function loadPlot() {
  if (loaded) return loaded;
  const require = createRequire(import.meta.url);
  const plot = require.resolve('@observablehq/plot');
  const scripts = [
    join(createRequire(plot).resolve('d3'), '../../dist/d3.min.js'),
    join(plot, '../../dist/plot.umd.min.js'),
  ];
  const scope = {} as { Plot: typeof Library };
  for (const script of scripts) new Function('globalThis', readFileSync(script, 'utf8'))(scope);
  loaded = { Plot: scope.Plot, document: require('@mixmark-io/domino').createDocument() };
  return loaded;
}
