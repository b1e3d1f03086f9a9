import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe } from '@jest/globals';
import { chromium } from 'playwright-core';

const executablePath =
  process.env.CHROMIUM_PATH ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((path) => existsSync(path));

/** `describe` for tests that need a browser. With none they show as skipped, except in CI, where they fail. */
export const describeInBrowser = executablePath || process.env.CI === 'true' ? describe : describe.skip;

export async function launchBrowser() {
  if (!executablePath) throw new Error('No browser: put chromium on PATH, or set CHROMIUM_PATH.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}
