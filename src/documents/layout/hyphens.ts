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
