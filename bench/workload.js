// One tool call a step, each giving a different 4,000-character slice of source code.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const RESULT_CHARS = 4000;

const folder = fileURLToPath(new URL('../node_modules/@temporalio/worker/src/', import.meta.url));
const source = readdirSync(folder)
  .filter((name) => name.endsWith('.ts'))
  .map((name) => readFileSync(folder + name, 'utf8'))
  .join('\n');

export function sliceOf(n, chars = RESULT_CHARS) {
  const start = (n * 4001) % (source.length - chars);
  return source.slice(start, start + chars);
}

/** The question tells the scripted model what to do. With several calls a turn, they share the step's characters. */
export const questionOf = (name, steps, callsPerTurn = 1) => `${name} ${steps} ${callsPerTurn}`;

/** A model with no latency. `onStep` is awaited before each step's reply. */
export function scriptOf(onStep) {
  const taken = new Map();
  return async (turn) => {
    if (turn.kind !== 'step') return 'Read many slices so far. Reading on.';
    const [name, steps, callsPerTurn] = turn.opening.split(/\s/, 3);
    const step = (taken.get(name) ?? 0) + 1;
    taken.set(name, step);
    await onStep(step, turn);
    if (step > Number(steps)) return 'Done.';
    const chars = Math.floor(RESULT_CHARS / callsPerTurn);
    const calls = Array.from({ length: callsPerTurn }, (_, index) => ({ n: step * callsPerTurn + index, chars }));
    return { calls: calls.map((args) => ({ tool: 'slice', args })) };
  };
}
