// How raised and lowered text is written in plain text, so that 10<sup>6</sup> never reads as 106.

const ONE_TERM = /^[-−–+]?[\p{L}\p{N}.,*∗†‡§′]+[-−+)]?$|^\([^()]*\)$|^.$/u;
/** These cannot be taken for part of a word or a number. */
const PLAIN_MARK = /^[^\p{L}\p{N}+−-]*$|^\[.*\]/u;

/** In brackets, unless it is one term. */
export const grouped = (text: string) => (ONE_TERM.test(text) ? text : `(${text})`);

export function superscript(text: string): string {
  return PLAIN_MARK.test(text) ? text : `^${grouped(text)}`;
}

/** Digits under a letter stay plain, so that a search for CO2 finds it. */
export function subscript(text: string, before: string): string {
  if (PLAIN_MARK.test(text)) return text;
  return /^\d+$/.test(text) && /[\p{L})]$/u.test(before) ? text : `_${grouped(text)}`;
}

export function fraction(numerator: string, denominator: string): string {
  return `${grouped(numerator)}/${grouped(denominator)}`;
}

/** Whether the text after a script needs a space before it: H2O stays whole, and the 8 of log2 8 stays apart. */
export function wouldFuse(script: string, after: string): boolean {
  if (!/[\p{L}\p{N}]$/u.test(script)) return false;
  return /^\p{N}/u.test(after) || (/^[\^_]/.test(script) && /^\p{L}/u.test(after));
}
