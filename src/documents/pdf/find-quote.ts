// Where a quote stands on a page. Only letters and digits are compared, since layout changes all the rest.
import type { View } from '../job.js';
import type { Box } from '../layout/geometry.js';
import { type Matrix, transformBox, upright } from './matrix.js';
import type { Drawing, Glyph } from './pen.js';

type Sought = NonNullable<View['find']>;

/** A shorter part of a quote could stand anywhere. */
const MIN_PIECE_LETTERS = 12;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;

const lettersOf = (text: string) =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

function placesOf(letters: string, piece: string): number[] {
  // Such text is mostly drawn from the left.
  const spellings = RIGHT_TO_LEFT.test(piece) ? [piece, [...piece].reverse().join('')] : [piece];
  return spellings.flatMap((each) => Array.from(letters.matchAll(new RegExp(each, 'g')), ({ index }) => index));
}

/** The places at which most of the letters on either side agree. */
function likeliest(letters: string, places: number[], length: number, before: string, after: string): number[] {
  const scores = places.map((from) => {
    let [left, right] = [0, 0];
    while (left < before.length && letters[from - left - 1] === before.at(-left - 1)) left++;
    while (right < after.length && letters[from + length + right] === after[right]) right++;
    return left + right;
  });
  const best = Math.max(...scores);
  return places.filter((_, index) => scores[index] === best);
}

/** The whole quote, or its longest pieces where it was drawn out of order or runs on to the next page. */
function findPieces(letters: string, sought: Sought): [from: number, to: number][] {
  const words = sought.quoted.split(/\s+/).map(lettersOf).filter(Boolean);
  const found: [number, number][] = [];
  for (let first = 0; first < words.length; ) {
    let end = first;
    while (end < words.length && placesOf(letters, words.slice(first, end + 1).join('')).length > 0) end++;
    const piece = words.slice(first, end).join('');
    if (piece.length >= MIN_PIECE_LETTERS || end - first === words.length) {
      const before = lettersOf(sought.before) + words.slice(0, first).join('');
      const after = words.slice(end).join('') + lettersOf(sought.after);
      for (const from of likeliest(letters, placesOf(letters, piece), piece.length, before, after))
        found.push([from, from + piece.length]);
      first = end;
    } else first++;
  }
  return found;
}

function lineBoxes(glyphs: Glyph[]): Box[] {
  const boxes: Box[] = [];
  for (const { left, right, y, size } of glyphs) {
    const last = boxes.at(-1);
    const middle = y - size / 3;
    if (last && last.top < middle && middle < last.bottom)
      Object.assign(last, { left: Math.min(last.left, left), right: Math.max(last.right, right) });
    else boxes.push({ left, right, top: y - 0.9 * size, bottom: y + 0.3 * size });
  }
  return boxes;
}

/** A box for each of the quote's lines, in fractions of the page. */
export function findQuote({ page, glyphs: directions }: Drawing, sought: Sought): Box[] {
  return [...directions].flatMap(([degrees, glyphs]) => {
    const spelled = glyphs.map(({ text }) => lettersOf(text));
    const owners = spelled.flatMap(({ length }, index) => Array<number>(length).fill(index));
    const [cos, , sin, , x, y] = upright(degrees, page);
    const turnBack: Matrix = [cos, sin, -sin, cos, sin * y - cos * x, -sin * x - cos * y];
    const toFractions: Matrix = [1 / page.right, 0, 0, 1 / page.bottom, 0, 0];
    return findPieces(spelled.join(''), sought)
      .flatMap(([from, to]) => lineBoxes(glyphs.slice(owners[from], (owners[to - 1] as number) + 1)))
      .map((box) => transformBox(toFractions, transformBox(turnBack, box)));
  });
}
