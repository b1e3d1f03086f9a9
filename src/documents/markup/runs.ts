/** The formatting that changes what text means. */
export interface Style {
  position?: 'super' | 'sub' | 'normal';
  /** Struck through, or a tracked deletion. */
  struck?: boolean;
  hidden?: boolean;
  font?: string;
}

/** Text that is merely shifted up is an exponent from this many half points. Less only aligns it. */
export const MIN_RAISE = 6;

export interface Run extends Style {
  text: string;
}

/** Raised for looks alone: the ending of an ordinal, or a sign that needs no caret. */
const ORNAMENT = /^(st|nd|rd|th|er|re|ère|ème|TM|[^\p{L}\p{N}+−-]+)$/u;

/** In brackets unless it is one number or word, or has them. */
export function operand(text: string): string {
  return /^[-−+]?(\d+(\.\d+)?|\p{L}+|.|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}

function withPosition(text: string, { position }: Style, before: string, after: string): string {
  const script = /^\p{N}/u.test(after) ? `(${text})` : operand(text);
  if (position === 'super' && !ORNAMENT.test(text)) return `^${script}`;
  // CO2 stays a word that can be searched for, but 101 in base 2 must not become 1012.
  const joinsNumber = (/\d$/.test(before) && /^\d/.test(text)) || (/\d$/.test(text) && /^\d/.test(after));
  return position === 'sub' && joinsNumber ? `_${script}` : text;
}

/** A paragraph's text, with `^` before what is raised and `~~` around what is struck. */
export function joinRuns(runs: Run[]): string {
  const merged: Run[] = [];
  for (const { text, position = 'normal', struck = false, hidden } of runs) {
    if (hidden || !text) continue;
    const last = merged.at(-1);
    if (last?.position === position && last.struck === struck) last.text += text;
    else merged.push({ text, position, struck });
  }
  const mark = (run: Run, index: number) => {
    if (run.position === 'normal' && !run.struck) return run.text;
    const [before, after] = [merged[index - 1]?.text.at(-1) ?? '', merged[index + 1]?.text[0] ?? ''];
    return run.text.replace(/\S(.*\S)?/g, (words) => {
      const placed = withPosition(words, run, before, run.text.endsWith(words) ? after : '');
      return run.struck ? `~~${placed}~~` : placed;
    });
  };
  // Soft and non-breaking hyphens would hide a word from a search.
  return merged.map(mark).join('').replaceAll('\xad', '').replaceAll('\u2011', '-');
}

/** A link as Markdown, if it leads to the web and its text does not already say where. */
export function withLink(text: string, url: string | undefined): string {
  if (!url || !/^https?:/i.test(url) || !text.trim() || url.includes(text.trim())) return text;
  return `[${text}](${url.replace(/[ ()]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)})`;
}

/** What the Symbol font draws for the codes from 0x20 and from 0xa0. Elsewhere its `m` would turn µg into mg. */
const SYMBOL_LOW = ' !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼';
const SYMBOL_HIGH = '€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑';
const WINGDINGS: Record<number, string> = { 111: '☐', 168: '☐', 224: '→', 251: '✗', 252: '✓', 253: '☒', 254: '☑' };

/** Text as its font draws it. */
export function inFont(text: string, font: string | undefined): string {
  const isSymbol = /^symbol$/i.test(font ?? '');
  if (!isSymbol && !/^wingdings$/i.test(font ?? '')) return text;
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (char) => {
    const code = char.charCodeAt(0) & 0xff;
    if (!isSymbol) return WINGDINGS[code] ?? '•';
    return (code < 0xa0 ? SYMBOL_LOW[code - 0x20] : SYMBOL_HIGH[code - 0xa0]) ?? char;
  });
}
