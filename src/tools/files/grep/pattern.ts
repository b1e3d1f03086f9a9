/** An escape, a count, a bracketed class, or one character with its accents. */
const ATOM = /\\.|\{[\d, ]*\}|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|[\u1100-\u11ff]+|\P{M}\p{M}*/gsu;
const TYPESET = new Map([
  [' ', '[ \u00a0\u202f\u2009]'],
  ["'", "['’]"],
]);
/** Under these flags a space means nothing, or a character means a byte. */
const EXACT_FLAGS = /\(\?[a-zA-Z]*(x|-[a-zA-Z]*u)/;

function spellings(text: string): string[] {
  return [...new Set([text, text.normalize('NFC'), text.normalize('NFD')])];
}

/** Makes a pattern match what looks the same: `é` stored as `e` and an accent, a no-break space, a curly apostrophe. */
export function withLookAlikes(pattern: string): string {
  if (EXACT_FLAGS.test(pattern)) return pattern;
  return pattern.replace(ATOM, (atom) => {
    if (atom.startsWith('\\') || atom.startsWith('[^')) return atom;
    const decomposed = () => [...atom].flatMap((member) => spellings(member).slice(1));
    const forms = atom.startsWith('[') ? [...decomposed(), atom] : spellings(atom);
    return forms.length > 1 ? `(?:${forms.join('|')})` : (TYPESET.get(atom) ?? atom);
  });
}
