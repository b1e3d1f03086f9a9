import { section } from '../dividers.js';
import { joinBlocks, marginLines } from './blocks.js';

interface Slide {
  isHidden: boolean;
  text: string;
  /** What its master, header and footer show. */
  margins: string[];
}

/** Slides under their dividers. What a master repeats is given where it first appears, and again when it changes. */
export function slidesText(slides: Slide[]): string {
  let before: string[] = [];
  const texts = slides.map(({ isHidden, text, margins }, index) => {
    const lines = marginLines(margins);
    const added = lines.filter((line) => !before.includes(line));
    before = lines;
    return [section(`slide ${index + 1} of ${slides.length}${isHidden ? ', hidden' : ''}`, text), ...added].join('\n');
  });
  return joinBlocks(texts);
}
