import { setTimeout as sleep } from 'node:timers/promises';

export async function until(check, what = String(check)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
    const value = await check();
    if (value) return value;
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
