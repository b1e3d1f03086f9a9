export interface Page {
  text: string;
  note?: string;
  count: number;
}

/** As many whole lines as fit together with the note that goes with that many. Nothing if not even one does. */
export function fitLines(
  lines: string[],
  maxChars: number,
  noteFor: (count: number) => string | undefined,
): Page | undefined {
  let used = lines.reduce((sum, line) => sum + line.length + 1, 0);
  for (let count = lines.length; count > 0; count--) {
    if (used <= maxChars) {
      const note = noteFor(count);
      if (used + (note?.length ?? 0) <= maxChars) return { text: lines.slice(0, count).join('\n'), note, count };
    }
    used -= (lines[count - 1]?.length ?? 0) + 1;
  }
  return undefined;
}

export function joinNotes(...notes: (string | false | undefined)[]): string | undefined {
  return notes.filter(Boolean).join(' ') || undefined;
}
