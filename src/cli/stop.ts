import { once } from 'node:events';
import { EXIT } from './failure.js';

/** Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 300;

/** Aborts when the command is told to stop, with the signal's name as its reason. A second Ctrl-C ends it at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  let firstAt = Infinity;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      if (name === 'SIGINT' && performance.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
      firstAt = Math.min(firstAt, performance.now());
      stop.abort(name);
    });
  }
  process.stderr.on('error', () => stop.abort('SIGPIPE'));
  return stop.signal;
}

export async function whenStopped(stop: AbortSignal): Promise<undefined> {
  if (!stop.aborted) await once(stop, 'abort');
}
