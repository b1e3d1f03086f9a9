const BROKEN = /([\p{L}\p{N}][\p{L}\p{M}\p{N}-]{0,60})([-\u2010\u00ad])$/u;
const WORD = /[\p{L}\p{M}]+(?:-[\p{L}\p{M}]+)*/gu;
/** As in "pre- and post-war". */
const CONJUNCTION = /^(?:and|or|und|oder)\s/;
/** These start or end compounds far more often than a plain word is broken at them. */
const COMPOUND_START = /^(?:self|well|non|cross|half|high|low|long|short|large|small|two|three|four|five|real|third)$/;
const COMPOUND_END = /^(?:based|known|specific|related|driven|oriented|free|level|scale|term|year|of|the)$/;
/** These are words of their own, and parts of many others. */
const AFFIX = /^(?:able|age|with|out|over|under|there|where|how|for|the|per|pro|con|can|some|any|every|less|her|not)$/;

/** Decides whether a hyphen at the end of a line is part of the word, by how the document spells it elsewhere. */
export class Hyphenation {
  private readonly words = new Map<string, number>();

  /** `lines` are all the document's lines, in about their order. */
  constructor(lines: string[]) {
    let wasBroken = false;
    for (const line of lines) {
      const isBroken = /\p{L}[-\u2010\u00ad]$/u.test(line.slice(-3));
      const whole = (line.toLowerCase().match(WORD) ?? []).slice(wasBroken ? 1 : 0, isBroken ? -1 : undefined);
      for (const word of whole) {
        const parts = word.split('-');
        const pairs = parts.slice(1).map((part, at) => `${parts[at]}-${part}`);
        for (const form of [...parts, ...pairs]) this.words.set(form, this.uses(form) + 1);
      }
      wasBroken = isBroken;
    }
  }

  private uses(word: string): number {
    return this.words.get(word) ?? 0;
  }

  private keepsHyphen(before: string, after: string): boolean {
    if (/\d$/.test(before) || !/^\p{L}/u.test(after)) return true;
    const start = before.toLowerCase().split('-').at(-1) ?? '';
    const end = /^[\p{L}\p{M}]+/u.exec(after.toLowerCase())?.[0] ?? '';
    const [joined, hyphenated] = [this.uses(start + end), this.uses(`${start}-${end}`)];
    if (joined || hyphenated) return hyphenated > joined;
    if (/^\p{Lu}/u.test(after)) return !/\p{Lu}{2}$/u.test(before) || !/^\p{Lu}{2}/u.test(after);
    if (start.length === 1 || /\p{Lu}{2}$/u.test(before)) return true;
    if (COMPOUND_START.test(start) && end.length > 3) return true;
    if (COMPOUND_END.test(end) && start.length > 2) return true;
    return [start, end].every((part) => part.length > 2 && this.uses(part) > 0 && !AFFIX.test(part));
  }

  /** The start of a broken word as it is written before `below`, with all of its line. Nothing, if none is broken. */
  unbroken(above: string, below: string): string | undefined {
    const [, before, hyphen] = BROKEN.exec(above.slice(-62)) ?? [];
    if (!before || !/^[\p{L}\p{N}]/u.test(below) || CONJUNCTION.test(below)) return undefined;
    const isAddress = /(?:\/|@|www\.)\S*$/.test(above.slice(-200));
    const isKept = (hyphen !== '\u00ad' || /\d$/.test(before)) && (isAddress || this.keepsHyphen(before, below));
    return above.slice(0, -1) + (isKept ? '-' : '');
  }

  readonly join = (above: string, below: string): string => (this.unbroken(above, below) ?? `${above} `) + below;
}

export interface Line {
  text: string;
  size: number;
  /** Counted from 0. */
  page: number;
  /** A blank line stands before it. */
  startsBlock: boolean;
  /** A `float` is a table, a caption, or text at an angle. */
  kind: 'text' | 'float';
}

const SENTENCE_END = /[.!?:。！？؟]["'”’)\]]*(?:\^\S+|\[[^\]]*\])?$/u;
/** A shorter line that has no full stop is a heading or a label. */
const MIN_PROSE_CHARS = 24;

const endsSentence = (line: Line) => line.kind === 'text' && SENTENCE_END.test(line.text.slice(-40));
const isSmaller = (line: Line, than: Line) => line.size < 0.94 * than.size;

/** The index of the line that goes on with the sentence left open at `at`, past any footnotes and floats. */
function continuation(lines: Line[], at: number): number | undefined {
  const open = lines[at] as Line;
  if (open.kind !== 'text' || open.text.length < MIN_PROSE_CHARS || endsSentence(open)) return undefined;
  for (let next = at + 1; next < lines.length; next++) {
    const line = lines[next] as Line;
    if (line.page > open.page + 1) return undefined;
    if (line.kind === 'float' || isSmaller(line, open)) continue;
    if (isSmaller(open, line)) return undefined;
    // A table that follows a line directly is what the line introduces.
    if (lines[at + 1]?.text.startsWith('|') && lines[at + 1]?.page === open.page) return undefined;
    const isUnfinished = /(?:[-,]|\b(?:the|of|an?|in|and|by|to))$/.test(open.text.slice(-5));
    const goesOn = /^[\p{Ll}\p{Lo}]/u.test(line.text) || (line.page > open.page && isUnfinished);
    const afterFootnote = lines[at + 1]?.text.startsWith('^');
    return goesOn || afterFootnote ? next : undefined;
  }
  return undefined;
}

/** The nearest place on a page, from `start` in the direction `step`, that follows the end of a sentence. */
function pause(lines: Line[], start: number, step: 1 | -1): number | undefined {
  const from = lines[start] as Line;
  for (let at = start; lines[at]?.page === from.page; at += step) {
    const line = lines[at] as Line;
    if (endsSentence(line) && !isSmaller(line, from)) return at + 1;
    if (step < 0 && line.startsBlock && line.kind === 'text' && /^\p{Lu}/u.test(line.text) && at < start) return at;
  }
  return undefined;
}

/** Moves footnotes and floats out of the sentence that they interrupt, to the nearest pause on their own page. */
export function moveInterruptions(lines: Line[]): void {
  const setOff = (index: number) => {
    if (lines[index]) lines[index].startsBlock = true;
  };
  for (let at = 0; at < lines.length; at++) {
    const next = continuation(lines, at);
    if (next === undefined || next === at + 1) continue;
    const resumed = lines[next] as Line;
    const between = lines.slice(at + 1, next);
    const later = between.filter((line) => line.page === resumed.page);
    const earlier = between.filter((line) => line.page !== resumed.page);
    const after = later.length ? pause(lines, next, 1) : undefined;
    if (after !== undefined) {
      setOff(after);
      lines.splice(next - later.length, after - next + later.length, ...lines.slice(next, after), ...later);
      setOff(after - later.length);
      resumed.startsBlock = false;
    }
    const back = after === undefined && !earlier.length ? later : earlier;
    const before = back[0]?.page === lines[at]?.page ? pause(lines, at, -1) : undefined;
    if (before !== undefined) {
      setOff(before);
      lines.splice(before, at + 1 - before + back.length, ...back, ...lines.slice(before, at + 1));
      setOff(before);
      resumed.startsBlock = false;
      at += back.length;
    }
  }
}

/** Moves the end of each broken word up to its start, so that a search finds it. */
export function joinBrokenWords(lines: Line[], hyphenation: Hyphenation): Line[] {
  const joined: Line[] = [];
  for (const line of lines) {
    const above = joined.at(-1);
    const isSameText =
      above?.kind === line.kind && !line.text.startsWith('|') && Math.abs(above.size - line.size) < 0.15 * line.size;
    const mayGoOn = !line.startsBlock || /^\p{Ll}/u.test(line.text);
    const start = isSameText && mayGoOn ? hyphenation.unbroken(above.text, line.text) : undefined;
    if (!above || start === undefined) {
      joined.push(line);
      continue;
    }
    const [end = ''] = line.text.split(' ', 1);
    above.text = start + end;
    const text = line.text.slice(end.length).trimStart();
    if (text) joined.push({ ...line, text, startsBlock: false });
  }
  return joined;
}
