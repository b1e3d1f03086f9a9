import type { RunResult } from '../../../schema/result.js';
import { formatDuration } from '../format.js';
import { head, headBytes, lastWithin, oneLine } from '../text.js';

export const MEMORY_WORKFLOW_TYPE = 'doggedMemory';
export const MEMORY_SIGNALS = { remember: 'remember', clear: 'clear' } as const;

export const memoryId = (name: string) => `dogged-memory~${name}`;

/** What one finished run left for later ones. */
export interface Note {
  runId: string;
  text: string;
  /** The day that it was written, as in `2026-01-02`. Notes of release 0.1 have none. */
  date?: string;
  /** The time on that day, in UTC, as in `15:04:05`. */
  time?: string;
  /** If `text` is cut short: the note at length. Only the latest note on a question keeps it. */
  long?: string;
}

const NOTE_BYTES = 800;
const MEMORY_BYTES = 32_000;
const LONG_NOTE_BYTES = 12_000;
const LONG_NOTES = 8;
const CUT = ' [The rest is not kept.]';

const headingOf = (question: string) => `Q: ${oneLine(question, 200)}`;
const headingIn = ({ text }: Note) => text.split('\n', 1)[0];

function shortened(text: string): string {
  const kept = headBytes(text, LONG_NOTE_BYTES - CUT.length);
  return kept === text ? text : kept + CUT;
}

export function memoryNote({ id, question, followUps, status, answer }: RunResult): Note {
  const start = `${headingOf(followUps.at(-1) ?? question)}\nA (${status}): `;
  const found = (answer ?? '').replace(/ \[\d+\]/g, '');
  const text = headBytes(start + oneLine(found, NOTE_BYTES), NOTE_BYTES);
  const isWhole = text === start + oneLine(found, Infinity);
  return { runId: id, text, ...(!isWhole && { long: shortened(start + found) }) };
}

/** The newest notes that fit. The latest on each of the last few questions stays at length. */
function kept(notes: Note[]): Note[] {
  const short = notes.map(({ long: _long, ...note }) => note);
  const recent = notes.slice(-lastWithin(short, MEMORY_BYTES).length);
  const isLatest = (note: Note) => note === recent.findLast((other) => headingIn(other) === headingIn(note));
  const atLength = recent.filter((note) => note.long && isLatest(note)).slice(-LONG_NOTES);
  return recent.map((note) => {
    const { long: _long, ...rest } = note;
    return atLength.includes(note) ? note : rest;
  });
}

/** The notes after a signal. A run has one note, so a signal that is sent twice adds it once. */
export function applyMemorySignal(notes: Note[], signal: string, payload: unknown): Note[] {
  if (signal === MEMORY_SIGNALS.clear) return [];
  const { runId, text, date, time, long } = (payload ?? {}) as Partial<Note>;
  if (signal !== MEMORY_SIGNALS.remember || typeof runId !== 'string' || typeof text !== 'string') return notes;
  const note = {
    runId: headBytes(runId, 1000),
    text: headBytes(text, NOTE_BYTES),
    ...(typeof date === 'string' && { date: head(date, 10) }),
    ...(typeof time === 'string' && { time: head(time, 8) }),
    ...(typeof long === 'string' && { long: headBytes(long, LONG_NOTE_BYTES) }),
  };
  return kept([...notes.filter((other) => other.runId !== note.runId), note]);
}

function describeTime({ date, time }: Note, now: number): string {
  const age = (now - Date.parse(`${date}T${time}Z`)) / 1000;
  if (Number.isNaN(age)) return '';
  const ago = age < 2 * 86_400 ? formatDuration(Math.max(0, age)) : `${Math.floor(age / 86_400)} days`;
  return `\nWritten at ${time} UTC, ${ago} before this run began.`;
}

/** The notes as a run is given them. What was last found on its own question comes at length. */
export function describeNotes(notes: Note[], question: string, now: number): string {
  const described = notes.map((note) => {
    const text = (headingIn(note) === headingOf(question) && note.long) || note.text;
    return `${note.date ? `(${note.date}) ` : ''}${text}${describeTime(note, now)}`;
  });
  return described.join('\n\n');
}
