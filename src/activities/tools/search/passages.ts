/** About 500 words: a page, or an abstract. The last passage of a file can be half as long again. */
const PASSAGE_CHARS = 3000;
/** The best places to end a passage come first. */
const BREAKS = ['\n\n', '\n', '. ', '。', ' '];

export interface Passage {
  /** Where it starts, both from 1. */
  line: number;
  column: number;
  text: string;
}

function passageLength(rest: string): number {
  if (rest.length <= 1.5 * PASSAGE_CHARS) return rest.length;
  const most = rest.slice(0, PASSAGE_CHARS);
  for (const mark of BREAKS) {
    const at = most.lastIndexOf(mark);
    if (at >= PASSAGE_CHARS / 2) return at + mark.length;
  }
  return most.replace(/[\ud800-\udbff]$/, '').length;
}

/** The units that are ranked. Together they are the whole text. */
export function* splitPassages(whole: string): Generator<Passage> {
  let [line, column] = [1, 1];
  for (let start = 0; start < whole.length; ) {
    const text = whole.slice(start, start + passageLength(whole.slice(start, start + 2 * PASSAGE_CHARS)));
    yield { line, column, text };
    const lines = text.split('\n');
    line += lines.length - 1;
    column = (lines.length > 1 ? 1 : column) + (lines.at(-1)?.length ?? 0);
    start += text.length;
  }
}
