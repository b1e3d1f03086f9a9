import type { Archive } from '../markup/archive.js';
import { comment, joinBlocks } from '../markup/blocks.js';
import { slidesText } from '../markup/slides.js';
import { child, children, descendants, textContent, type XmlElement } from '../markup/xml.js';
import { diagramMark, drawingText } from './drawing.js';
import { chosenChildren, Part } from './part.js';

const isOff = (value = '') => /^(0|false)$/.test(value);

function comments(slide: Part, authors: XmlElement[]): string[] {
  const threads = slide.related('comments').flatMap(({ root }) => children(root, 'cm'));
  return threads
    .flatMap((thread) => [thread, ...descendants(thread, 'reply')])
    .map((entry) => {
      const author = authors.find(({ attributes }) => attributes.id === entry.attributes.authorId);
      const body = child(entry, 'txBody');
      return comment(author?.attributes.name, body ? drawingText(body, slide) : textContent(child(entry, 'text')));
    });
}

function shapesText(slide: Part): string {
  const texts = chosenChildren(child(slide.root, 'cSld', 'spTree')).map((shape) => drawingText(shape, slide));
  // Shapes are stored from back to front, so the title may be anywhere.
  const isTitle = (text: string) => Number(text.startsWith('# '));
  return joinBlocks([...texts.sort((a, b) => isTitle(b) - isTitle(a)), diagramMark(child(slide.root, 'cSld'))]);
}

/** What a slide shows of its layout, and that of its master. Their placeholders only say where its text goes. */
function inheritedText(page: Part, known: Map<string, string[]>): string[] {
  const [model] = [...page.related('slideLayout'), ...page.related('slideMaster')];
  if (!model || page.root.name === 'sldMaster' || isOff(page.root.attributes.showMasterSp)) return [];
  if (!known.has(model.path)) {
    const shapes = descendants(model.root, 'sp', 'graphicFrame').filter((shape) => !descendants(shape, 'ph').length);
    known.set(
      model.path,
      shapes.map((shape) => drawingText(shape, model)),
    );
    known.get(model.path)?.push(...inheritedText(model, known));
  }
  return known.get(model.path) ?? [];
}

export function fromPptx(archive: Archive): string {
  const presentation = Part.main(archive);
  const authorLists = [...presentation.related('commentAuthors'), ...presentation.related('authors')];
  const authors = authorLists.flatMap(({ root }) => children(root));
  const models = new Map<string, string[]>();
  const slides = children(child(presentation.root, 'sldIdLst')).map(({ attributes }, index) => {
    const slide = presentation.linked(attributes['r:id']);
    if (!slide) throw new Error(`slide ${index + 1} is missing`);
    const notes = joinBlocks(slide.related('notesSlide').map(shapesText));
    return {
      isHidden: isOff(slide.root.attributes.show),
      text: joinBlocks([shapesText(slide), notes && `Notes: ${notes}`, ...comments(slide, authors)]),
      margins: inheritedText(slide, models),
    };
  });
  return slidesText(slides);
}
