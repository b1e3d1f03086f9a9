import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendSignal } from './processes.js';

const RENEW_MS = 1000;
const STALE_MS = 10_000;

/**
 * Runs `work` while no other process does so for this folder.
 *
 * Each contender writes a claim under a name of its own and goes ahead only if it then sees no other. Unlike with one
 * shared lock file, two contenders that clear the same stale claim at once cannot remove each other's.
 */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const claims = join(folder, 'locks');
  const claim = join(claims, `${process.pid}-${randomUUID()}`);
  mkdirSync(claims, { recursive: true, mode: 0o700 });
  while (!tryClaim(claims, claim)) await sleep(20 + Math.random() * 80);

  // Renewal fails only if the claim was cleared while this process was suspended.
  const renewal = setInterval(() => utimes(claim, new Date(), new Date()).catch(() => {}), RENEW_MS);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    rmSync(claim, { force: true });
  }
}

function tryClaim(claims: string, claim: string): boolean {
  writeFileSync(claim, '', { mode: 0o600 });
  for (const name of readdirSync(claims)) {
    const other = join(claims, name);
    const renewedAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs;
    if (other === claim || renewedAt === undefined) continue;
    // A live pid proves nothing, as pids are reused. A time in the future means that the clock was set back.
    if (sendSignal(Number.parseInt(name, 10), 0) && Math.abs(Date.now() - renewedAt) < STALE_MS) {
      rmSync(claim);
      return false;
    }
    rmSync(other, { force: true });
  }
  return true;
}
