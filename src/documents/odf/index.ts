import { section } from '../dividers.js';
import type { Archive } from '../markup/archive.js';
import { flowingText, joinBlocks, Notes } from '../markup/blocks.js';
import { child, children } from '../markup/xml.js';
import { OdfDocument } from './content.js';

export function fromOdt(archive: Archive): string {
  const document = new OdfDocument(archive);
  const body = document.blocks(document.body);
  const margins = document.masterPages.map((page) => document.blocks(page));
  return flowingText(body, document.notes, margins);
}

export function fromOdp(archive: Archive): string {
  const document = new OdfDocument(archive);
  const slides = children(document.body, 'page').map((page, index, all) => {
    document.notes = new Notes();
    const visibility = document.styles.property(page.attributes['style-name'], 'drawing-page-properties', 'visibility');
    const [text, notes] = [document.blocks(page), document.blocks(child(page, 'notes'))];
    return section(
      `slide ${index + 1} of ${all.length}${visibility === 'hidden' ? ', hidden' : ''}`,
      joinBlocks([text, notes && `Notes: ${notes}`, `${document.notes}`]),
    );
  });
  return joinBlocks(slides);
}
