import { condition, continueAsNew, setDefaultSignalHandler } from '@temporalio/workflow';
import { applyMemorySignal, type Note } from './rules/run/memory.js';

const SIGNALS_PER_RUN = 50;

/** Holds one scratchpad. It never closes, so retention never removes it. Its notes are read from its history. */
export async function doggedMemory(start: Note[] = []): Promise<never> {
  let notes = start;
  let signals = 0;
  setDefaultSignalHandler((signal, payload) => {
    notes = applyMemorySignal(notes, signal, payload);
    signals++;
  });
  await condition(() => signals >= SIGNALS_PER_RUN);
  return continueAsNew(notes);
}
