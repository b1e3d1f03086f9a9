/** An escape, a bracketed class, or one character with its accents. */
const ATOM = /\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|[\u1100-\u11ff]+|\P{M}\p{M}*/gsu;

function spellings(text: string): string[] {
  return [...new Set([text, text.normalize('NFC'), text.normalize('NFD')])];
}

/** Makes `é` match whether a file stores it as one character or, as macOS tends to, as `e` and an accent. */
export function inBothNormalForms(pattern: string): string {
  return pattern.replace(ATOM, (atom) => {
    if (atom.startsWith('\\') || atom.startsWith('[^')) return atom;
    const decomposed = () => [...atom].flatMap((member) => spellings(member).slice(1));
    const forms = atom.startsWith('[') ? [...decomposed(), atom] : spellings(atom);
    return forms.length > 1 ? `(?:${forms.join('|')})` : atom;
  });
}
