// Where a quote stands on a page. Only letters and digits are compared, since layout changes all the rest.
import type { View } from '../job.js';
import type { Box } from '../layout/geometry.js';
import { type Matrix, transformBox, upright } from './matrix.js';
import type { Drawing, Glyph } from './pen.js';

type Sought = NonNullable<View['find']>;

/** A shorter part of a quote, with what agrees around it, could stand anywhere. */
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

/** The places at which most of the letters on either side agree, and how many do. */
function likeliest(letters: string, piece: string, before: string, after: string) {
  const places = placesOf(letters, piece);
  const scores = places.map((from) => {
    let [left, right] = [0, 0];
    while (left < before.length && letters[from - left - 1] === before.at(-left - 1)) left++;
    while (right < after.length && letters[from + piece.length + right] === after[right]) right++;
    return left + right;
  });
  const agreeing = scores.reduce((most, score) => Math.max(most, score), 0);
  return { places: places.filter((_, index) => scores[index] === agreeing), agreeing };
}

/** The whole quote, or its longest pieces where it was drawn out of order or runs on to the next page. */
function findPieces(glyphs: Glyph[], sought: Sought) {
  const spelled = glyphs.map(({ text }) => lettersOf(text));
  const letters = spelled.join('');
  const owners = spelled.flatMap(({ length }, index) => Array<number>(length).fill(index));
  const words = sought.quoted.split(/\s+/).map(lettersOf).filter(Boolean);
  const found = { pieces: [] as Glyph[][], letters: 0, agreeing: 0 };
  for (let first = 0; first < words.length; first++) {
    let end = first;
    while (end < words.length && placesOf(letters, words.slice(first, end + 1).join('')).length > 0) end++;
    if (end === first) continue;
    const piece = words.slice(first, end).join('');
    const before = lettersOf(sought.before) + words.slice(0, first).join('');
    const { places, agreeing } = likeliest(letters, piece, before, words.slice(end).join('') + lettersOf(sought.after));
    if (piece.length + agreeing < MIN_PIECE_LETTERS && end - first < words.length) continue;
    for (const from of places)
      found.pieces.push(glyphs.slice(owners[from], (owners[from + piece.length - 1] ?? 0) + 1));
    found.letters += piece.length;
    found.agreeing = Math.max(found.agreeing, agreeing);
    first = end - 1;
  }
  return found;
}

/** A table is often drawn a block of cells at a time, and quoted along a row. */
function alongLines(glyphs: Glyph[]): Glyph[] {
  const lines: Glyph[][] = [];
  for (const glyph of glyphs.toSorted((a, b) => a.y - b.y)) {
    if (glyph.y - (lines.at(-1)?.[0]?.y ?? -Infinity) > glyph.size / 3) lines.push([]);
    lines.at(-1)?.push(glyph);
  }
  return lines.flatMap((line) => line.sort((a, b) => a.left - b.left));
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
    const [drawn, read] = [findPieces(glyphs, sought), findPieces(alongLines(glyphs), sought)];
    const { pieces } = (read.letters - drawn.letters || read.agreeing - drawn.agreeing) > 0 ? read : drawn;
    const [cos, , sin, , x, y] = upright(degrees, page);
    const turnBack: Matrix = [cos, sin, -sin, cos, sin * y - cos * x, -sin * x - cos * y];
    const toFractions: Matrix = [1 / page.right, 0, 0, 1 / page.bottom, 0, 0];
    return pieces.flatMap(lineBoxes).map((box) => transformBox(toFractions, transformBox(turnBack, box)));
  });
}
