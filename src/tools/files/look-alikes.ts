/** A name as a model would type it: plain spaces, quotes and hyphens, and one spelling of each accented letter. */
function asTyped(name: string): string {
  return name
    .replace(/[‘’‚‛ʼ′´`]/g, "'")
    .replace(/[“”„‟″«»]/g, '"')
    .normalize('NFKC')
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\s+/g, ' ');
}

/** The names that `requested` can mean. */
export function lookAlikes(requested: string, names: string[]): string[] {
  if (names.includes(requested)) return [requested];
  const typed = asTyped(requested);
  const alike = names.filter((name) => asTyped(name) === typed);
  const equivalent = alike.filter((name) => name.normalize() === requested.normalize());
  return equivalent.length > 0 ? equivalent : alike;
}
