import { inFont, joinRuns, type Run } from '../markup/runs.js';

/** The fields that a style may hold, in order: the bits that say that it is there, and its size. */
type Fields = [bits: number, bytes: number][];

const twoBytesEach = (...masks: number[]): Fields => masks.map((bits) => [bits, 2]);
const BEFORE_TABS: Fields = [
  ...twoBytesEach(0xf, 0x80, 0x10, 0x40),
  [0x20, 4],
  ...twoBytesEach(0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000),
];
const TABS = 0x100000;
const AFTER_TABS = twoBytesEach(0x10000, 0xe0000, 0x200000);
const BEFORE_POSITION: Fields = [...twoBytesEach(0xffff, 0x10000, 0x200000, 0x400000, 0x800000, 0x20000), [0x40000, 4]];
const POSITION = 0x80000;

const size = (fields: Fields, mask: number) =>
  fields.reduce((sum, [bits, bytes]) => sum + (mask & bits ? bytes : 0), 0);

/** A text box's text with its exponents marked. `styles` lists its paragraphs' styles, then its characters'. */
export function styledText(text: string, styles: Buffer = Buffer.alloc(0)): string {
  let at = 0;
  for (let covered = 0; covered <= text.length && at + 10 <= styles.length; ) {
    const mask = styles.readUInt32LE(at + 6);
    covered += styles.readUInt32LE(at);
    at += 10 + size(BEFORE_TABS, mask);
    if (mask & TABS) at += 2 + 4 * styles.readUInt16LE(at);
    at += size(AFTER_TABS, mask);
  }
  const runs: Run[] = [];
  let from = 0;
  while (from < text.length && at + 8 <= styles.length) {
    const [count, mask] = [styles.readUInt32LE(at), styles.readUInt32LE(at + 4)];
    at += 8 + size(BEFORE_POSITION, mask);
    const raised = mask & POSITION ? styles.readInt16LE(at) : 0;
    if (mask & POSITION) at += 2;
    runs.push({ text: text.slice(from, from + count), position: raised > 0 ? 'super' : raised < 0 ? 'sub' : 'normal' });
    from += count;
  }
  const joined = joinRuns([...runs, { text: text.slice(from) }]);
  return joined.replace(/[\r\v]/g, '\n').replace(/[\uf020-\uf0ff]/g, (char) => inFont(char, 'Symbol'));
}
