import { Bookmark, FootnoteReferenceRun, type Paragraph, type ParagraphChild, SimpleField, TextRun } from 'docx';
import type { Citation } from '../../core/run/result.js';
import { describePlace, describeProblem, inContext } from '../quotes.js';
import { LOOKS, link, paragraph, runs, TAG } from './text.js';

const flowing = (text: string) => text.replace(/\s+/g, ' ');

function note(citation: Citation): Paragraph {
  if (!citation.verified) {
    const nearest = citation.nearest ? ` Nearest passage in the source: “${flowing(citation.nearest)}”` : '';
    const problem = ` “${flowing(citation.quote)}” (${describeProblem(citation)}).${nearest}`;
    return paragraph('FootnoteText', ' ', runs('Unverified:', LOOKS.warning), problem);
  }
  const { name, href, details } = describePlace(citation);
  const { before, quoted, after } = inContext(citation);
  const context = [
    ...runs(` “${before}`),
    ...runs(citation.context ? quoted : flowing(quoted), LOOKS.quote),
    ...runs(`${after}” — `),
  ];
  const rest = `${details.map((detail) => `, ${detail}`).join('')}.`;
  return paragraph('FootnoteText', context, href ? [link(href, name)] : name, rest);
}

/** A quote's first use is a footnote, and later ones are cross-references to it, so it has one number in every format. */
export class Footnotes {
  /** The footnote of each citation that has been used. */
  private readonly numbers = new Map<number, number>();

  constructor(private readonly citations: Citation[]) {}

  use(number: number): ParagraphChild[] {
    const citation = this.citations[number - 1];
    const warning = citation?.verified ? [] : runs(' [unverified]', TAG);
    if (!citation) return warning;
    const bookmark = `_RefQuote${number}`;
    const footnote = this.numbers.get(number);
    if (footnote === undefined) {
      this.numbers.set(number, this.numbers.size + 1);
      const reference = new FootnoteReferenceRun({ children: [note(citation)] });
      return [new Bookmark({ id: bookmark, children: [reference] }), ...warning];
    }
    const field = new SimpleField(`NOTEREF ${bookmark} \\f \\h`);
    field.addChildElement(new TextRun({ text: String(footnote), style: 'FootnoteReference' }));
    return [field, ...warning];
  }
}
