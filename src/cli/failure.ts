import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { messageOf } from '../platform/causes.js';
import { asInvoked } from '../platform/invocation.js';
import { DoggedError } from '../schema/errors.js';
import type { RunResult } from '../schema/result.js';
import { oneLine } from '../workflows/rules/text.js';
import { withFlagNames } from './flags.js';
import { say } from './terminal/output.js';

export const EXIT = { done: 0, failed: 1, usage: 2, partial: 3, interrupted: 130 } as const;

export function exitCodeOf({ status, reason }: Pick<RunResult, 'status' | 'reason'>): number {
  if (status === 'done') return EXIT.done;
  if (status === 'exhausted' || status === 'stuck' || status === 'stopped') return EXIT.partial;
  return status === 'failed' && reason === 'settings' ? EXIT.usage : EXIT.failed;
}

export function describeFailure(error: unknown): string {
  return oneLine(error instanceof DoggedError ? asInvoked(withFlagNames(error.message)) : messageOf(error), 2000);
}

/** Prints one line, and returns the exit code. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  say(`error: ${describeFailure(error)}`);
  if (process.env.DOGGED_DEBUG) say(inspect(error));
  return error instanceof DoggedError && error.code !== 'unavailable' ? EXIT.usage : EXIT.failed;
}

// What the command does with an error that nothing caught. Node reports a rejection that nothing handled here too.
let handle: (error: unknown) => void;

export function onUncaught(handler: (error: unknown) => void): void {
  if (!handle) process.on('uncaughtException', (error) => handle(error));
  handle = handler;
}
