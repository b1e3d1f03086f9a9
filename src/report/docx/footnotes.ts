import {
  Bookmark,
  FootnoteReferenceRun,
  ImageRun,
  type Paragraph,
  type ParagraphChild,
  SimpleField,
  TextRun,
} from 'docx';
import type { Citation, KeptPicture } from '../../schema/citation.js';
import { footnote } from '../outline.js';
import { PICTURE_ALT, withQueryOnce } from '../quotes.js';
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

/** In pixels. A footnote must leave room on its page. */
const PICTURE_SIDE = 380;

function picture({ type, data, width, height }: KeptPicture): Paragraph {
  const scale = Math.min(1, PICTURE_SIDE / Math.max(width, height));
  const image = new ImageRun({
    type: type === 'image/png' ? 'png' : 'jpg',
    data: Buffer.from(data, 'base64'),
    transformation: { width: width * scale, height: height * scale },
    altText: { name: 'Picture', description: PICTURE_ALT },
  });
  return paragraph('FootnoteText', [image]);
}

/** A quote's first use is a footnote, and later ones are cross-references to it, so it has one number in every format. */
export class Footnotes {
  /** The footnote of each citation that has been used. */
  private readonly numbers = new Map<number, number>();
  /** The footnote that shows each picture. */
  private readonly shown = new Map<string, number>();

  constructor(private readonly citations: Citation[]) {}

  private pictures({ pictures = [] }: Citation): Paragraph[] {
    return pictures.map((each) => {
      const earlier = this.shown.get(each.id);
      if (earlier) return paragraph('FootnoteText', `The picture is in footnote ${earlier}.`);
      this.shown.set(each.id, this.numbers.size);
      return picture(each);
    });
  }

  use(number: number): ParagraphChild[] {
    const citation = this.citations[number - 1];
    const warning = citation?.verified ? [] : runs(' [unverified]', TAG);
    if (!citation) return warning;
    const bookmark = `_RefQuote${number}`;
    const first = this.numbers.get(number);
    if (first === undefined) {
      this.numbers.set(number, this.numbers.size + 1);
      const reference = new FootnoteReferenceRun({
        children: [note(withQueryOnce(citation, this.citations)), ...this.pictures(citation)],
      });
      return [new Bookmark({ id: bookmark, children: [reference] }), ...warning];
    }
    const field = new SimpleField(`NOTEREF ${bookmark} \\f \\h`);
    field.addChildElement(new TextRun({ text: String(first), style: 'FootnoteReference' }));
    return [field, ...warning];
  }
}
