import { htmlToMarkdown } from '../html/index.js';
import type { Archive } from '../markup/archive.js';
import {
  comment,
  continued,
  embeddedObject,
  flowingText,
  joinBlocks,
  MAX_SPAN,
  Notes,
  paragraph,
  picture,
  singleLine,
  table,
} from '../markup/blocks.js';
import { ListCounter } from '../markup/numbering.js';
import { inFont, joinRuns, type Run, type Style, withLink } from '../markup/runs.js';
import { slidesText } from '../markup/slides.js';
import { child, children, descendants, parseXml, textContent, type XmlElement } from '../markup/xml.js';
import { OdfStyles } from './styles.js';

// Paragraphs, lists, tables and frames, which OpenDocument's texts, slides and sheets store alike.

const words = (element: XmlElement) => singleLine(descendants(element, 'p').map(textContent).join(' '));

/** The text of an embedded formula, chart or sheet. */
function objectText(archive: Archive, object: XmlElement): string {
  const path = archive.resolve('', `${object.attributes.href}/content.xml`);
  if (!archive.has(path)) return embeddedObject();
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
  if (child(body, 'spreadsheet')) return joinBlocks(tables);
  if (!child(body, 'chart')) return joinBlocks([embeddedObject(), ...tables]);
  const titles = descendants(body, 'title', 'subtitle').map(words).join('; ');
  return joinBlocks([titles ? `[chart: ${titles}]` : '[chart]', ...tables]);
}

/** A slot for each column that a cell is repeated in. A long repeat is the empty rest of the row. */
function repeated({ attributes }: XmlElement): string[] {
  const count = Number(attributes['number-columns-repeated']) || 1;
  return Array(count > 200 ? 1 : count);
}

/** A list while it is read. `label` is waiting for the item's first paragraph. */
interface Item {
  styleName: string | undefined;
  counter: ListCounter;
  depth: number;
  label: string;
}

const SHAPES = /^(frame|custom-shape|g|rect|ellipse|circle|line|connector|caption|polygon|path)$/;
const NOT_SHOWN = /^(tracked-changes|notes|forms|ruby-text|number|page-number|.*-source|.*-decls)$/;

const POINTS: Record<string, number> = { cm: 28.35, mm: 2.835, in: 72, pt: 1 };
const points = (length = '') => Number.parseFloat(length) * (POINTS[length.slice(-2)] ?? 0);
const repeats = (count: string | undefined) => Math.max(1, Math.min(Number(count) || 1, MAX_SPAN));

export class OdfDocument {
  readonly body: XmlElement | undefined;
  readonly styles: OdfStyles;
  readonly masterPages: XmlElement[];
  notes = new Notes();
  readonly #archive: Archive;
  readonly #deletions: Map<string | undefined, XmlElement | undefined>;
  /** By the id of a list, and by the name of the style of the latest list that has it. */
  readonly #counters = new Map<string | undefined, ListCounter>();
  readonly #headings = new ListCounter();

  constructor(archive: Archive) {
    const [content, styles] = [archive.xml('content.xml'), archive.optionalXml('styles.xml')];
    this.#archive = archive;
    this.body = children(child(content, 'body'))[0];
    this.styles = new OdfStyles(styles, content);
    this.masterPages = children(child(styles, 'master-styles'), 'master-page');
    const changes = children(child(this.body, 'tracked-changes'));
    this.#deletions = new Map(changes.map((change) => [change.attributes.id, child(change, 'deletion')]));
  }

  blocks(parent: XmlElement | undefined, item?: Item): string {
    return joinBlocks(children(parent).map((element) => this.block(element, item)));
  }

  block(element: XmlElement, item?: Item): string {
    const { name, attributes } = element;
    if (name === 'p' || name === 'h') return this.#paragraph(element, item);
    if (name === 'list') return this.#list(element, item);
    if (name === 'table') return this.#table(element);
    if (name === 'annotation') return comment(textContent(child(element, 'creator')), this.blocks(element));
    if (name === 'change') return this.#deleted(element).replace(/.+/g, '~~$&~~');
    if (name !== 'frame') return NOT_SHOWN.test(name) || name === 'change-info' ? '' : this.blocks(element, item);
    if (attributes.class === 'page-number') return '';
    const object = child(element, 'object') ?? child(element, 'object-ole');
    if (object) return objectText(this.#archive, object);
    const text = this.blocks(element);
    if (text || !child(element, 'image')) return paragraph(text, { heading: attributes.class === 'title' ? 1 : 0 });
    // A drawing is followed by a picture of it, which more programs can show.
    const link = children(element, 'image').at(-1)?.attributes.href ?? '';
    return picture(textContent(child(element, 'desc') ?? child(element, 'title')), {
      ...this.#archive.picture('', link),
      size: [points(attributes.width), points(attributes.height)],
    });
  }

  #deleted({ attributes }: XmlElement): string {
    const deletion = this.#deletions.get(attributes['change-id']);
    this.#deletions.delete(attributes['change-id']);
    return this.blocks(deletion);
  }

  #runs(parent: XmlElement, around: Style, floating: string[]): Run[] {
    const style = { ...around, ...this.styles.textStyle(parent.attributes['style-name']) };
    return parent.content.flatMap((node): Run | Run[] => {
      if (typeof node === 'string') return { ...style, text: inFont(node.replace(/[ \t\r\n]+/g, ' '), style.font) };
      const { name, attributes } = node;
      if (name === 's') return { ...style, text: ' '.repeat(repeats(attributes.c)) };
      if (name === 'tab' || name === 'line-break') return { text: name === 'tab' ? '\t' : '\n' };
      if (name === 'change') return { text: this.#deleted(node), struck: true };
      if (name === 'annotation') return { text: this.notes.add('comment', this.block(node)) };
      if (name === 'note') {
        const kind = attributes['note-class'] === 'endnote' ? 'endnote' : 'footnote';
        return { text: this.notes.add(kind, this.blocks(child(node, 'note-body'))) };
      }
      if (SHAPES.test(name)) {
        const text = this.block(node);
        const isInline = !text.includes('\n') && (child(node, 'object') || child(node, 'image'));
        if (!isInline) floating.push(text);
        return isInline && text ? { text: child(node, 'object') ? ` ${text} ` : text } : [];
      }
      const runs = NOT_SHOWN.test(name) ? [] : this.#runs(node, style, floating);
      return name === 'a' ? { text: withLink(joinRuns(runs), attributes.href) } : runs;
    });
  }

  #paragraph(element: XmlElement, item: Item | undefined): string {
    const { name, attributes } = element;
    const heading = name === 'h' ? Math.min(Number(attributes['outline-level']) || 1, 10) : 0;
    let label = item?.label ?? '';
    if (item) item.label = '';
    else if (heading && !attributes['is-list-header'] && this.styles.listStyleName(attributes['style-name']) !== '') {
      label = this.#headings.next(this.styles.outline, heading - 1);
    }
    const floating: string[] = [];
    const text = joinRuns(this.#runs(element, {}, floating));
    return joinBlocks([paragraph(text, { heading, label, depth: item?.depth }), ...floating]);
  }

  #list(list: XmlElement, outer: Item | undefined): string {
    const { attributes } = list;
    const styleName = attributes['style-name'] ?? outer?.styleName;
    const earlier =
      attributes['continue-list'] ?? (attributes['continue-numbering'] === 'true' ? `${styleName} list` : '');
    const counter = outer?.counter ?? this.#counters.get(earlier) ?? new ListCounter();
    this.#counters.set(attributes.id, counter).set(`${styleName} list`, counter);
    const depth = outer ? outer.depth + 1 : 0;
    const items = children(list).map((entry) => {
      const [first] = children(entry).filter(({ name }) => name !== 'soft-page-break');
      const levels = this.styles.listLevels(styleName ?? this.styles.listStyleName(first?.attributes['style-name']));
      const start = entry.attributes['start-value'];
      const isNumbered = entry.name === 'list-item' && first?.name !== 'list';
      const label = isNumbered ? counter.next(levels, depth, start ? Number(start) : undefined) : '';
      return this.blocks(entry, { styleName, counter, depth, label });
    });
    return items.filter(Boolean).join('\n');
  }

  #table(element: XmlElement): string {
    const rows: string[][] = [];
    /** For each column, the row at which the merged cell above it ends. */
    const mergedUntil: number[] = [];
    for (const row of descendants(element, 'table-row')) {
      const cells: string[] = [];
      for (const cell of children(row)) {
        const isCovered = cell.name === 'covered-table-cell';
        // Impress stores a lone paragraph in a cell as a list, and shows no bullet.
        const text = isCovered ? '' : this.blocks(cell).replace(/^- (?=.*$)/, '');
        if (!isCovered) mergedUntil[cells.length] = rows.length + repeats(cell.attributes['number-rows-spanned']);
        for (let left = repeats(cell.attributes['number-columns-repeated']); left > 0; left--) {
          const isContinued = isCovered && rows.length < (mergedUntil[cells.length] ?? 0);
          cells.push(isContinued ? continued(rows.at(-1), cells.length) : text);
        }
      }
      rows.push(...Array(repeats(row.attributes['number-rows-repeated'])).fill(cells));
    }
    return table(rows);
  }
}

export function fromOdt(archive: Archive): string {
  const document = new OdfDocument(archive);
  const body = document.blocks(document.body);
  const margins = document.masterPages.map((page) => document.blocks(page));
  return flowingText(body, document.notes, margins);
}

export function fromOdp(archive: Archive): string {
  const document = new OdfDocument(archive);
  const declared = new Map(children(document.body).map((element) => [element.attributes.name, element]));
  // A master's other placeholders only say where a slide's text goes.
  const isShown = ({ name, attributes }: XmlElement) =>
    SHAPES.test(name) && /^(footer|header|)$/.test(attributes.class ?? '');
  const masters = new Map(
    document.masterPages.map((master) => {
      const shapes = children(master).filter((shape) => isShown(shape) && !child(shape, 'image'));
      return [master.attributes.name, shapes.map((shape) => document.block(shape))];
    }),
  );
  const slides = children(document.body, 'page').map((page) => {
    document.notes = new Notes();
    const { attributes } = page;
    const setting = (key: string) => document.styles.property(attributes['style-name'], 'drawing-page-properties', key);
    const [text, notes] = [document.blocks(page), document.blocks(child(page, 'notes'))];
    const master = setting('background-objects-visible') === 'false' ? [] : masters.get(attributes['master-page-name']);
    const fields = ['header', 'footer', 'date-time'].filter((field) => setting(`display-${field}`) !== 'false');
    return {
      isHidden: setting('visibility') === 'hidden',
      text: joinBlocks([text, notes && `Notes: ${notes}`, `${document.notes}`]),
      margins: [
        ...(master ?? []),
        ...fields.map((field) => textContent(declared.get(attributes[`use-${field}-name`] ?? ''))),
      ],
    };
  });
  return slidesText(slides);
}
