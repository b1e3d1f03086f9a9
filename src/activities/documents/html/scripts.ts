// How raised and lowered text is written in plain text, so that 10<sup>6</sup> never reads as 106.

const grouped = (text: string) => (/^[-−–+]?[\p{L}\p{N}.,*†‡§′]+[-−+]?$|^.$/u.test(text) ? text : `(${text})`);

export function superscript(text: string): string {
  // Marks such as *, ® and [1] cannot be taken for part of a word or a number.
  return /^[^\p{L}\p{N}]*$|^[[(].*[\])]$/u.test(text) && !/^[-−+]$|^\(.*\)$/.test(text)
    ? text
    : `^${/^\(.*\)$|^\d+\)$/.test(text) ? text : grouped(text)}`;
}

/** Digits under a letter stay plain, so that a search for CO2 finds it. */
export function subscript(text: string, before: string): string {
  if (!/[\p{L}\p{N}]/u.test(text)) return text;
  return /^\d+$/.test(text) && /[\p{L})]$/u.test(before) ? text : `_${grouped(text)}`;
}

export function fraction(numerator: string, denominator: string): string {
  return `${grouped(numerator)}/${grouped(denominator)}`;
}
