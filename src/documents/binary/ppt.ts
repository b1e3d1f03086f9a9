// The records of a PowerPoint 97-2003 file, as named in Microsoft's [MS-PPT].
import { ENCRYPTED, Unreadable } from '../job.js';
import { comment, embeddedObject, joinBlocks, paragraph, picture, table } from '../markup/blocks.js';
import { inFont, joinRuns, type Run } from '../markup/runs.js';
import { slidesText } from '../markup/slides.js';
import { wordArtIn } from './word-art.js';

/** The fields that a style may hold, in order: the bits that say that it is there, and its size. */
type Fields = [bits: number, bytes: number][];

const twoBytesEach = (...masks: number[]): Fields => masks.map((bits) => [bits, 2]);
const BEFORE_TABS: Fields = [
  ...twoBytesEach(0xf, 0x80, 0x10, 0x40),
  [0x20, 4],
  ...twoBytesEach(0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000),
];
const TABS = 0x100000;
const AFTER_TABS = twoBytesEach(0x10000, 0xe0000, 0x200000);
const BEFORE_POSITION: Fields = [...twoBytesEach(0xffff, 0x10000, 0x200000, 0x400000, 0x800000, 0x20000), [0x40000, 4]];
const POSITION = 0x80000;

const size = (fields: Fields, mask: number) =>
  fields.reduce((sum, [bits, bytes]) => sum + (mask & bits ? bytes : 0), 0);

/** A text box's text with its exponents marked. `styles` lists its paragraphs' styles, then its characters'. */
function styledText(text: string, styles: Buffer = Buffer.alloc(0)): string {
  let at = 0;
  for (let covered = 0; covered <= text.length && at + 10 <= styles.length; ) {
    const mask = styles.readUInt32LE(at + 6);
    covered += styles.readUInt32LE(at);
    at += 10 + size(BEFORE_TABS, mask);
    if (mask & TABS) at += 2 + 4 * styles.readUInt16LE(at);
    at += size(AFTER_TABS, mask);
  }
  const runs: Run[] = [];
  let from = 0;
  while (from < text.length && at + 8 <= styles.length) {
    const [count, mask] = [styles.readUInt32LE(at), styles.readUInt32LE(at + 4)];
    at += 8 + size(BEFORE_POSITION, mask);
    const raised = mask & POSITION ? styles.readInt16LE(at) : 0;
    if (mask & POSITION) at += 2;
    runs.push({ text: text.slice(from, from + count), position: raised > 0 ? 'super' : raised < 0 ? 'sub' : 'normal' });
    from += count;
  }
  const joined = joinRuns([...runs, { text: text.slice(from) }]);
  return joined.replace(/[\r\v]/g, '\n').replace(/[\uf020-\uf0ff]/g, (char) => inFont(char, 'Symbol'));
}

interface PptRecord {
  type: number;
  instance: number;
  isContainer: boolean;
  data: Buffer;
}

const TYPES = {
  slide: 1007,
  slideEntry: 1011,
  showInfo: 1017,
  objects: 1033,
  objectReference: 3009,
  placeholder: 3011,
  outlineText: 3998,
  textHeader: 3999,
  wideText: 4000,
  textStyle: 4001,
  narrowText: 4008,
  string: 4026,
  object: 4035,
  margins: 4057,
  marginFlags: 4058,
  slideList: 4080,
  tags: 5000,
  tagData: 5003,
  comment: 12000,
  group: 0xf003,
  shape: 0xf004,
  shapeKind: 0xf00a,
  cellBounds: 0xf00f,
  moreOptions: 0xf122,
};
const LISTS = { slides: 0, masters: 1, notes: 2 };
const PICTURE_FRAME = 75;
/** The flags that show a typed date, a header and a footer, in the order of their strings. */
const MARGIN_FLAGS = [0x4, 0x10, 0x20];
const TABLE_OPTION = 0x39f;
const TITLE_ROLES = new Set([0, 6]);
const ENCRYPTED_TOKEN = 0xf3d1c4df;

function recordAt(stream: Buffer, at: number): PptRecord {
  const [options, size] = [stream.readUInt16LE(at), stream.readUInt32LE(at + 4)];
  if (at + 8 + size > stream.length) throw new Error('it is cut short');
  const data = stream.subarray(at + 8, at + 8 + size);
  return { type: stream.readUInt16LE(at + 2), instance: options >> 4, isContainer: (options & 0xf) === 0xf, data };
}

function records(data: Buffer): PptRecord[] {
  const found: PptRecord[] = [];
  for (let at = 0; at + 8 <= data.length; at += 8 + (found.at(-1)?.data.length ?? 0)) found.push(recordAt(data, at));
  return found;
}

const atoms = (record: PptRecord): PptRecord[] => (record.isContainer ? records(record.data).flatMap(atoms) : [record]);

/** Splits a list before each record of a type. */
function groups(list: PptRecord[], type: number): PptRecord[][] {
  const found: PptRecord[][] = [];
  for (const record of list) {
    if (record.type === type) found.push([]);
    found.at(-1)?.push(record);
  }
  return found;
}

/** Where the latest version of each object is. A quick save leaves the earlier ones in the file. */
function readDirectory(stream: Buffer, latestEdit: number): Map<number, number> {
  const offsets = new Map<number, number>();
  for (let at = latestEdit; at > 0; ) {
    const edit = recordAt(stream, at).data;
    const { data } = recordAt(stream, edit.readUInt32LE(12));
    for (let next = 0; next < data.length; ) {
      const [first, count] = [data.readUInt32LE(next) & 0xfffff, data.readUInt32LE(next) >>> 20];
      for (let index = 0; index < count; index++) {
        if (!offsets.has(first + index)) offsets.set(first + index, data.readUInt32LE(next + 4 + 4 * index));
      }
      next += 4 + 4 * count;
    }
    at = edit.readUInt32LE(8) < at ? edit.readUInt32LE(8) : 0;
  }
  return offsets;
}

function boxText(box: PptRecord[] = []): string {
  const data = (type: number) => box.find((record) => record.type === type)?.data;
  const text = data(TYPES.wideText)?.toString('utf16le') ?? data(TYPES.narrowText)?.toString('latin1') ?? '';
  const isTitle = TITLE_ROLES.has(data(TYPES.textHeader)?.readUInt32LE(0) ?? -1);
  // An asterisk alone stands for a field, such as the slide's number.
  return text === '*' ? '' : paragraph(styledText(text, data(TYPES.textStyle)), { heading: isTitle ? 1 : 0 });
}

const atomData = (record: PptRecord, type: number) => atoms(record).find((atom) => atom.type === type)?.data;

/** A table is a group of boxes, each of which knows only its bounds. */
function tableText(shapes: PptRecord[]): string {
  const cells = shapes.flatMap((shape) => {
    const bounds = atomData(shape, TYPES.cellBounds);
    const [left = 0, top = 0, right, bottom] = [0, 4, 8, 12].map((at) => bounds?.readInt32LE(at));
    const isBorder = !bounds || left === right || top === bottom;
    return isBorder ? [] : { left, top, text: boxText(atoms(shape)) };
  });
  const edges = (side: 'left' | 'top') => [...new Set(cells.map((cell) => cell[side]))].sort((a, b) => a - b);
  const [lefts, tops] = [edges('left'), edges('top')];
  const rows = tops.map(() => lefts.map(() => ''));
  for (const { left, top, text } of cells) rows[tops.indexOf(top)]?.splice(lefts.indexOf(left), 1, text);
  return table(rows);
}

const stringIn = (list: PptRecord[], wanted: number) =>
  list.find(({ type, instance }) => type === TYPES.string && instance === wanted)?.data.toString('utf16le');

const childrenOf = ({ data }: PptRecord, wanted: number) => records(data).filter(({ type }) => type === wanted);

interface Context {
  /** A placeholder's text may be kept in the slide's outline, and only pointed to from its shape. */
  outline: PptRecord[][];
  /** The programs of the embedded objects, by their ids. */
  programs: Map<number | undefined, string | undefined>;
  isMaster: boolean;
}

function shapeText(shape: PptRecord, { outline, programs, isMaster }: Context): string {
  const objectId = atomData(shape, TYPES.objectReference)?.readUInt32LE(0);
  if (objectId !== undefined) return embeddedObject(programs.get(objectId));
  // A master's placeholders only say where a slide's text goes, and its pictures are ornaments.
  if (isMaster && atomData(shape, TYPES.placeholder)) return '';
  const isPicture = !isMaster && childrenOf(shape, TYPES.shapeKind)[0]?.instance === PICTURE_FRAME;
  const index = atomData(shape, TYPES.outlineText)?.readUInt32LE(0);
  const text = boxText(index === undefined ? atoms(shape) : outline[index]);
  return text || (isPicture ? picture() : joinBlocks(wordArtIn(shape.data)));
}

function shapesText(record: PptRecord, context: Context): string {
  if (record.type === TYPES.shape) return shapeText(record, context);
  const inner = record.isContainer ? records(record.data) : [];
  const options = record.type === TYPES.group && inner[0] && atomData(inner[0], TYPES.moreOptions);
  if (options && options.length >= 2 && options.readUInt16LE(0) === TABLE_OPTION) return tableText(inner.slice(1));
  return joinBlocks(inner.map((part) => shapesText(part, context)));
}

function comments(page: PptRecord): string[] {
  // Other programs keep data of their own in tags.
  const tag = groups(childrenOf(page, TYPES.tags).flatMap(atoms), TYPES.string).find(
    (one) => stringIn(one, 0) === '___PPT10',
  );
  return (tag ?? [])
    .flatMap((part) => (part.type === TYPES.tagData ? childrenOf(part, TYPES.comment) : []))
    .map((entry) => comment(stringIn(atoms(entry), 0), stringIn(atoms(entry), 1) ?? ''));
}

function marginTexts(margins: PptRecord): string[] {
  const flags = atomData(margins, TYPES.marginFlags)?.readUInt16LE(2) ?? 0;
  return MARGIN_FLAGS.flatMap((flag, index) => (flags & flag && stringIn(atoms(margins), index)) || []);
}

export function fromPpt(streams: Map<string, Buffer>): string {
  const [stream = Buffer.alloc(0), user] = [streams.get('PowerPoint Document'), streams.get('Current User')];
  if (!user) throw new Unreadable('files from PowerPoint 95 and earlier are not supported. Save it as .pptx');
  if (user.readUInt32LE(12) === ENCRYPTED_TOKEN) throw new Unreadable(ENCRYPTED);
  const latestEdit = user.readUInt32LE(16);
  const directory = readDirectory(stream, latestEdit);
  const object = (id: number) => recordAt(stream, directory.get(id) ?? stream.length);
  const document = object(recordAt(stream, latestEdit).data.readUInt32LE(16));
  const objects = childrenOf(document, TYPES.objects).flatMap(({ data }) => records(data));
  const programs = new Map(
    objects.map((one) => [atomData(one, TYPES.object)?.readUInt32LE(8), stringIn(atoms(one), 2)]),
  );

  const pages = (list: number) => {
    const entries = childrenOf(document, TYPES.slideList).filter(({ instance }) => instance === list);
    return groups(entries.flatMap(atoms), TYPES.slideEntry).map(([entry, ...outline]) => {
      const page = object(entry?.data.readUInt32LE(0) ?? 0);
      const context = { outline: groups(outline, TYPES.textHeader), programs, isMaster: list === LISTS.masters };
      return { id: entry?.data.readUInt32LE(12), page, text: shapesText(page, context) };
    });
  };
  const textsById = (list: number) => new Map(pages(list).map(({ id, text }) => [id, text]));
  const [notes, masters] = [textsById(LISTS.notes), textsById(LISTS.masters)];
  const slides = pages(LISTS.slides).map(({ text, page }) => {
    const about = atomData(page, TYPES.slide);
    const spoken = notes.get(about?.readUInt32LE(16));
    const master = (about?.readUInt16LE(20) ?? 0) & 1 ? masters.get(about?.readUInt32LE(12)) : '';
    return {
      isHidden: Boolean((atomData(page, TYPES.showInfo)?.readUInt16LE(10) ?? 0) & 0x4),
      text: joinBlocks([text, spoken && `Notes: ${spoken}`, ...comments(page)]),
      margins: [
        master ?? '',
        ...[page, document].flatMap((one) => childrenOf(one, TYPES.margins)).flatMap(marginTexts),
      ],
    };
  });
  return slidesText(slides);
}
