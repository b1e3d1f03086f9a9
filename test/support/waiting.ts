import { setTimeout as sleep } from 'node:timers/promises';

/** A check that asks a server costs it work, so that kind is made less often as the wait grows. */
export async function until(check, what = String(check)) {
  const began = Date.now();
  for (let waited = 0; waited < 120_000; waited = Date.now() - began) {
    const outcome = check();
    const value = await outcome;
    if (value) return value;
    await sleep(value === outcome ? 50 : Math.min(50 + waited / 10, 250));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A promise that the test settles, for holding a reply or a tool back. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
