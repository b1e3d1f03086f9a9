import { Bookmark, FootnoteReferenceRun, type Paragraph, type ParagraphChild, SimpleField, TextRun } from 'docx';
import type { Citation } from '../../schema/citation.js';
import { footnote } from '../outline.js';
import { withQueryOnce } from '../quotes.js';
import { flowing, LOOKS, paragraph, runs, spans, TAG } from './text.js';

function note(citation: Citation): Paragraph {
  const { problem, excerpt, place, details, remarks } = footnote(citation, 'docx');
  const evidence =
    problem === undefined
      ? [
          ` “${excerpt.before}`,
          runs(citation.context ? excerpt.quoted : flowing(excerpt.quoted), LOOKS.quote),
          spans([`${excerpt.after}” — `, place, `${details.map((detail) => `, ${detail}`).join('')}.`]),
        ]
      : [' ', runs('Unverified:', LOOKS.warning), ` “${flowing(citation.quote)}” (${problem}).`];
  return paragraph('FootnoteText', ...evidence, ...remarks.map(({ label, line }) => spans([` ${label}: `, ...line])));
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
    const first = this.numbers.get(number);
    if (first === undefined) {
      this.numbers.set(number, this.numbers.size + 1);
      const reference = new FootnoteReferenceRun({ children: [note(withQueryOnce(citation, this.citations))] });
      return [new Bookmark({ id: bookmark, children: [reference] }), ...warning];
    }
    const field = new SimpleField(`NOTEREF ${bookmark} \\f \\h`);
    field.addChildElement(new TextRun({ text: String(first), style: 'FootnoteReference' }));
    return [field, ...warning];
  }
}
