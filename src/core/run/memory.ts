import { head, headBytes, lastWithin, oneLine } from '../text.js';
import type { RunResult } from './result.js';

export const MEMORY_WORKFLOW_TYPE = 'doggedMemory';
export const MEMORY_SIGNALS = { remember: 'remember', clear: 'clear' } as const;

export const memoryId = (name: string) => `dogged-memory~${name}`;

/** What one finished run left for later ones. */
export interface Note {
  runId: string;
  text: string;
  /** The day that it was written, as in `2026-01-02`. Notes of release 0.1 have none. */
  date?: string;
}

const NOTE_BYTES = 800;
const MEMORY_BYTES = 32_000;

export function memoryNote({ id, question, followUps, status, answer }: RunResult): Note {
  const asked = oneLine(followUps.at(-1) ?? question, 200);
  const found = oneLine((answer ?? '').replace(/ \[\d+\]/g, ''), NOTE_BYTES);
  return { runId: id, text: headBytes(`Q: ${asked}\nA (${status}): ${found}`, NOTE_BYTES) };
}

/** The notes after a signal. A run has one note, so a signal that is sent twice adds it once. */
export function applyMemorySignal(notes: Note[], signal: string, payload: unknown): Note[] {
  if (signal === MEMORY_SIGNALS.clear) return [];
  const { runId, text, date } = (payload ?? {}) as Partial<Note>;
  if (signal !== MEMORY_SIGNALS.remember || typeof runId !== 'string' || typeof text !== 'string') return notes;
  const note = {
    runId: headBytes(runId, 1000),
    text: headBytes(text, NOTE_BYTES),
    ...(typeof date === 'string' && { date: head(date, 10) }),
  };
  return lastWithin([...notes.filter((other) => other.runId !== note.runId), note], MEMORY_BYTES);
}
