import { expect, test } from '@jest/globals';
import { build } from 'esbuild';

/** The packages that an entry point loads before it runs. */
async function packagesOf(entry) {
  const options = { bundle: true, write: false, metafile: true, format: 'esm', platform: 'node', packages: 'external' };
  const { inputs } = (await build({ ...options, entryPoints: [entry] })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);
  }
  return [...loaded].filter((path) => !inputs[path]);
}

test.each([
  ['src/workflows/index.ts', false],
  ['src/workflows/interceptors.ts', false],
  ['src/console/web/main.tsx', false],
  ['src/cli/main.ts', false],
  ['src/client.ts', true],
])('whether %s loads zod: %s', async (entry, loadsZod) => {
  expect((await packagesOf(entry)).includes('zod')).toBe(loadsZod);
});
