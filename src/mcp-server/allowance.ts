// The total that a calling agent's runs stay under. It is kept in the home, so neither a restart nor a second process renews it.
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { doggedHome } from '../platform/home.js';
import { replaceFile } from '../platform/replace-file.js';
import { withLock } from '../platform/temporal/embedded/lock.js';
import type { Dogged } from '../runs/dogged.js';
import { DoggedError } from '../schema/errors.js';
import { isOpen } from '../schema/names.js';
import { formatUsd } from '../workflows/rules/format.js';

/** A process counts its own runs, those of the day before it began, and all that are open. */
const COUNTS_FROM = performance.timeOrigin - 86_400_000;
/** Sums of cents are not exact. */
const ROUNDING = 1e-9;

export interface Order {
  id: string;
  /** The same for a call that is made again. */
  request: string;
  /** The run's cap, and once it has ended, what it cost. */
  usd: number;
  at: number;
  ended?: true;
}

/** Nothing for a run that was never started. */
async function update(dogged: Dogged, order: Order): Promise<Order[]> {
  if (order.ended) return [order];
  try {
    const { status, usd } = await dogged.get(order.id).status();
    return [isOpen(status) ? order : { ...order, usd, ended: true }];
  } catch (error) {
    if (error instanceof DoggedError && error.code === 'not_found') return [];
    throw error;
  }
}

function refusal(counted: Order[], order: Order, total: number): DoggedError | undefined {
  const left = Math.max(
    0,
    counted.reduce((rest, { usd }) => rest - usd, total),
  );
  if (order.usd <= left + ROUNDING) return undefined;
  const cents = Math.floor(left * 100 + ROUNDING) / 100;
  const ways = [
    cents > 0 && `give a max_usd of at most ${cents}`,
    counted.some(({ ended }) => !ended) && 'wait for an open run, which gives back what it did not spend',
    'ask the user to raise --max-total-usd',
  ];
  return new DoggedError(
    'usage',
    `Nothing was started: this needs ${formatUsd(order.usd)}, and ${formatUsd(cents)} is left of the ${formatUsd(total)} ` +
      `that all of your runs may cost together. You can ${ways.filter(Boolean).join(', or ')}.`,
  );
}

/**
 * Starts a run if its whole cap fits in what is left, and returns its id. A request that is made again while its run
 * is open gets that run.
 */
export function startWithin(dogged: Dogged, total: number, order: Order, start: () => Promise<unknown>) {
  const folder = join(doggedHome(), 'mcp-server', hash('sha256', dogged.taskQueue).slice(0, 32));
  const file = join(folder, 'orders.json');
  return withLock(folder, async (): Promise<{ id: string; started: boolean }> => {
    const stored: Order[] = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
    const orders = (await Promise.all(stored.map((each) => update(dogged, each)))).flat();
    const same = orders.find(({ request, ended }) => request === order.request && !ended);
    if (same) return { id: same.id, started: false };

    const counted = orders.filter(({ at, ended }) => !ended || at > COUNTS_FROM);
    const refused = refusal(counted, order, total);
    // It is written first, so that no crash leaves a run uncounted.
    await replaceFile(file, JSON.stringify(refused ? orders : [...orders, order]), 0o600);
    if (refused) throw refused;
    await start();
    return { id: order.id, started: true };
  });
}
