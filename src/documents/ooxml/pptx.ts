import { section } from '../dividers.js';
import type { Archive } from '../markup/archive.js';
import { comment, joinBlocks } from '../markup/blocks.js';
import { child, children, descendants, textContent, type XmlElement } from '../markup/xml.js';
import { diagramMark, drawingText } from './drawing.js';
import { chosenChildren, Part } from './part.js';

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

export function fromPptx(archive: Archive): string {
  const presentation = Part.main(archive);
  const authorLists = [...presentation.related('commentAuthors'), ...presentation.related('authors')];
  const authors = authorLists.flatMap(({ root }) => children(root));
  const slides = children(child(presentation.root, 'sldIdLst')).map(({ attributes }, index, all) => {
    const slide = presentation.linked(attributes['r:id']);
    if (!slide) throw new Error(`slide ${index + 1} is missing`);
    const notes = joinBlocks(slide.related('notesSlide').map(shapesText));
    const isHidden = /^(0|false)$/.test(slide.root.attributes.show ?? '');
    return section(
      `slide ${index + 1} of ${all.length}${isHidden ? ', hidden' : ''}`,
      joinBlocks([shapesText(slide), notes && `Notes: ${notes}`, ...comments(slide, authors)]),
    );
  });
  return joinBlocks(slides);
}
