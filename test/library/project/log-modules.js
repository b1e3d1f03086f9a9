// A loader hook that prints each ES module as it is loaded.
import { writeSync } from 'node:fs';

export function load(url, context, next) {
  writeSync(1, `${url}\n`);
  return next(url, context);
}
