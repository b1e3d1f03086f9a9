// Repairs to single glyphs, before they are put together.
import { count, median } from '../layout/geometry.js';
import type { Font, Glyph } from './pen.js';

/** Where TeX's two encodings keep their ligatures, quotes and dashes. A font with no map to Unicode gives these codes. */
const TEX_CODES: Record<string, string> = {
  ...{ '\x0b': 'ff', '\x0c': 'fi', '\x0d': 'fl', '\x0e': 'ffi', '\x0f': 'ffl' },
  ...{ '\x1b': 'ff', '\x1c': 'fi', '\x1d': 'fl', '\x1e': 'ffi', '\x1f': 'ffl' },
  ...{ '\x10': '“', '\x11': '”', '\x15': '–', '\x16': '—', '\x88': '•' },
};
/** Symbol fonts keep their bullets and signs in the private use area. */
const SYMBOLS: Record<string, string> = { '\uf0b7': '•', '\uf0a7': '▪', '\uf02d': '−', '\uf0b1': '±', '\uf0b4': '×' };
/** Ligatures, joined Arabic letters, radicals that stand for Chinese characters, and the italics of formulas. */
const PRESENTATION_FORMS = /[\ufb00-\ufdff\ufe70-\ufefc\ufe10-\ufe19\ufe30-\ufe48\u2f00-\u2fd5\u{1d400}-\u{1d7ff}]/gu;
const ACCENTS = new Map(
  [...'`´ˆ˜¯˘˙¨˚˝ˇ¸˛'].map((accent, at) => [
    accent,
    '\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328'[at],
  ]),
);
const UNMAPPED = /[\p{Cc}\p{Co}\ufffd]/u;

function byFont(glyphs: Glyph[]): Map<Font, Glyph[]> {
  const groups = new Map<Font, Glyph[]>();
  for (const glyph of glyphs) {
    if (!groups.get(glyph.font)?.push(glyph)) groups.set(glyph.font, [glyph]);
  }
  return groups;
}

/** A bitmap font can have any unit, so its size is judged by its widths. */
function correctSizes(glyphs: Glyph[]): void {
  const ems = median(glyphs.map(({ left, right, size }) => (right - left) / size));
  if (ems > 0 && (ems < 0.2 || ems > 1.5)) for (const glyph of glyphs) glyph.size *= ems / 0.5;
}

function correctText(glyphs: Glyph[]): void {
  // A font of mathematical signs has other things at the ligatures' codes.
  const isTextFont = count(glyphs, ({ text }) => text >= 'a' && text <= 'z') > glyphs.length / 3;
  for (const glyph of glyphs) {
    if (glyph.text >= ' ' && glyph.text <= '~' && glyph.text.length === 1) continue;
    const known = (isTextFont && TEX_CODES[glyph.text]) || SYMBOLS[glyph.text] || glyph.text;
    glyph.text = known
      .replace(PRESENTATION_FORMS, (form) => form.normalize('NFKC').trim())
      .replace(/(?!\u00ad|\u200c)\p{Cf}/gu, '')
      .replace(/\s/g, ' ')
      // A sign that is left out could change a number.
      .replace(/\p{Cc}/gu, '\ufffd');
  }
}

/** Bold and shadows can be made by drawing the same text again, a hair away. */
function withoutOverprints(glyphs: Glyph[]): Glyph[] {
  const seen = new Map<number, Glyph[]>();
  return glyphs.filter((glyph) => {
    const { text, left, right, y, size } = glyph;
    const reach = Math.min(0.15 * size, 0.45 * Math.abs(right - left));
    const isCopy = (other: Glyph) =>
      other.text === text && Math.abs(other.left - left) <= reach && Math.abs(other.y - y) < 0.15 * size;
    const cell = (x: number) => Math.floor(x / 8) * 65_536 + text.charCodeAt(0);
    if (seen.get(cell(left - reach))?.some(isCopy) || seen.get(cell(left + reach))?.some(isCopy)) return false;
    if (!seen.get(cell(left))?.push(glyph)) seen.set(cell(left), [glyph]);
    return true;
  });
}

/** Puts accents and vowel marks that are drawn on their own into the letter that they stand on. */
function withMarksAttached(glyphs: Glyph[]): Glyph[] {
  return glyphs.filter((glyph, at) => {
    if (glyph.text < '\xa8' && glyph.text !== '`') return true;
    const isMark = /^\p{Mn}+$/u.test(glyph.text);
    const mark = isMark ? glyph.text : ACCENTS.get(glyph.text);
    if (!mark) return true;
    const middle = (glyph.left + glyph.right) / 2;
    const nearby = [glyphs[at - 1], glyphs[at + 1]].filter(
      (other): other is Glyph =>
        /^\p{L}/u.test(other?.text ?? '') &&
        !ACCENTS.has(other?.text ?? '') &&
        Math.abs((other?.y ?? 0) - glyph.y) < glyph.size,
    );
    const base = nearby.find(({ left, right }) => middle > left && middle < right) ?? (isMark ? nearby[0] : undefined);
    if (!base) return true;
    base.text = (base.text.replace('ı', 'i') + mark).normalize();
    base.spaced ||= glyph.spaced;
    return false;
  });
}

/** Sets a large first letter on the line whose word it starts. */
function lowerDropCaps(glyphs: Glyph[]): void {
  for (const [at, glyph] of glyphs.entries()) {
    const next = glyphs[at + 1];
    if (!next || glyph.size < 1.9 * next.size || !/^\p{Lu}$/u.test(glyph.text) || !/^\p{L}/u.test(next.text)) continue;
    const rise = glyph.y - next.y;
    const isAlone = glyphs[at - 1]?.y !== glyph.y;
    if (isAlone && rise > 0.8 * next.size && rise < glyph.size && Math.abs(next.left - glyph.right) < next.size) {
      Object.assign(glyph, { y: next.y, size: next.size, right: next.left });
    }
  }
}

export function cleanGlyphs(glyphs: Glyph[]): Glyph[] {
  for (const [font, ofFont] of byFont(glyphs)) {
    if (font.isType3Font) correctSizes(ofFont);
    correctText(ofFont);
  }
  const cleaned = withMarksAttached(withoutOverprints(glyphs.filter((glyph) => glyph.text)));
  lowerDropCaps(cleaned);
  return cleaned;
}

/** Whether the fonts fail to say which characters much of the text is. */
export function isGarbled(glyphs: Glyph[]): boolean {
  // Such a font gives its glyphs' numbers. Most pass for wrong letters, but those of the space and the digits do not.
  const isUnmapped = (ofFont: Glyph[]) =>
    count(ofFont, ({ text }) => UNMAPPED.test(text)) > Math.max(5, 0.08 * ofFont.length);
  return [...byFont(glyphs).values()].filter(isUnmapped).flat().length > glyphs.length / 2;
}
