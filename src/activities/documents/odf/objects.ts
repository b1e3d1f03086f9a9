import { htmlToMarkdown } from '../html/index.js';
import type { Archive } from '../markup/archive.js';
import { joinBlocks, singleLine, table } from '../markup/blocks.js';
import { child, children, descendants, parseXml, textContent, type XmlElement } from '../markup/xml.js';

const words = (element: XmlElement) => singleLine(descendants(element, 'p').map(textContent).join(' '));

/** The text of an embedded formula, chart or sheet. */
export function objectText(archive: Archive, object: XmlElement): string {
  const path = archive.resolve('', `${object.attributes.href}/content.xml`);
  if (!archive.has(path)) return '[embedded object, not read]';
  const xml = new TextDecoder().decode(archive.bytes(path));
  const root = parseXml(xml);
  if (root.name === 'math') {
    // The annotation is in LibreOffice's own formula language.
    const mathml = xml.replace(/(<\/?)\w+:/g, '$1').replace(/<annotation\b[^<]*<\/annotation>/, '');
    return singleLine(htmlToMarkdown(mathml));
  }
  const body = child(root, 'body');
  const cellText = (cell: XmlElement) => words(cell).replace(/^NaN$/i, '');
  const tables = descendants(body, 'table').map((data) =>
    table(
      descendants(data, 'table-row').map((row) => children(row).flatMap((cell) => repeated(cell).fill(cellText(cell)))),
    ),
  );
  if (!child(body, 'chart')) return joinBlocks(tables) || '[embedded object, not read]';
  const titles = descendants(body, 'title', 'subtitle').map(words).join('; ');
  return joinBlocks([titles ? `[chart: ${titles}]` : '[chart]', ...tables]);
}

/** A slot for each column that a cell is repeated in. A long repeat is the empty rest of the row. */
function repeated({ attributes }: XmlElement): string[] {
  const count = Number(attributes['number-columns-repeated']) || 1;
  return Array(count > 200 ? 1 : count);
}
