import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

/** Returns a maker of empty folders, which are deleted after the test file. */
export function scratchFolders() {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'dogged-local-')));
  afterAll(() => rmSync(parent, { recursive: true }));
  return () => mkdtempSync(join(parent, 'f-'));
}

export function writeScript(folder: string, name: string, body: string) {
  const path = join(folder, name);
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}
