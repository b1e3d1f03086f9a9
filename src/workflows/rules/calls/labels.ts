const LABEL_AT_LINE_START = /(?<=^|[\v\f\x85])([\t\p{Zs}\p{Cf}]*)([[［] ?S ?\d+ ?[\]］])/gimu;

/** Puts quote marks around anything in a tool's text that could pass for a source label. Matching ignores them. */
export function defangLabels(text: string): string {
  return text.replace(LABEL_AT_LINE_START, '$1"$2"');
}
