// What the spreadsheet library does not read of an Excel 95 to 2003 file. The records are those of Microsoft's [MS-XLS].
import iconv from 'iconv-lite';
import { embeddedObject, joinBlocks, picture, unread } from '../markup/blocks.js';
import { applyFonts, type FontRun, headerLines, readFont } from '../sheets/details.js';
import type { Worksheet } from '../sheets/workbook.js';
import { wordArtIn } from './word-art.js';

const TYPES = {
  end: 0x0a,
  header: 0x14,
  footer: 0x15,
  font: 0x31,
  continued: 0x3c,
  object: 0x5d,
  sheet: 0x85,
  numbers: 0xbd,
  style: 0xe0,
  drawing: 0xec,
  strings: 0xfc,
  sharedString: 0xfd,
  textBox: 0x1b6,
  row: 0x208,
  begin: 0x809,
  moreHeaders: 0x89c,
  chart: 0x1002,
  chartText: 0x100d,
};
/** Each starts with its row, column and style. */
const CELLS = new Set([0x06, 0xd6, TYPES.sharedString, 0x203, 0x204, 0x205, 0x27e]);
const OBJECTS = { picture: 8, comment: 25 };
const EXCEL_97 = 0x600;

interface XlsRecord {
  type: number;
  data: Buffer;
  /** The records that continue it. */
  more: Buffer[];
}

/** The records of the workbook's own part, or of a sheet with its charts. */
function* records(stream: Buffer, start: number): Generator<XlsRecord> {
  let at = start;
  const next = () => {
    const data = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2));
    at += 4 + data.length;
    return data;
  };
  for (let depth = 0; at + 4 <= stream.length; ) {
    const record: XlsRecord = { type: stream.readUInt16LE(at), data: next(), more: [] };
    while (at + 4 <= stream.length && stream.readUInt16LE(at) === TYPES.continued) record.more.push(next());
    yield record;
    if (record.type === TYPES.begin) depth++;
    if (record.type === TYPES.end && --depth <= 0) return;
  }
}

/** Characters after a byte that says how wide they are. */
function characters(data: Buffer, count = data.length): string {
  return (data[0] ?? 0) & 1 ? data.toString('utf16le', 1, 1 + 2 * count) : data.toString('latin1', 1, 1 + count);
}

/** Where the font changes in each shared string. */
function readFontRuns({ data, more }: XlsRecord): FontRun[][] {
  const all = Buffer.concat([data, ...more]);
  const found: FontRun[][] = [];
  let [at, end, part] = [8, data.length, 0];
  while (at + 3 <= all.length) {
    let [left, flags] = [all.readUInt16LE(at), all.readUInt8(at + 2)];
    const runs = flags & 8 ? all.readUInt16LE(at + 3) : 0;
    at += flags & 8 ? 5 : 3;
    const phoneticBytes = flags & 4 ? all.readUInt32LE(at) : 0;
    if (flags & 4) at += 4;
    while (end < at) end += more[part++]?.length ?? Infinity;
    // A string that goes on in the next record says its width again.
    while (at + (left << (flags & 1)) > end) {
      left -= (end - at) >> (flags & 1);
      [flags, at] = [all.readUInt8(end), end + 1];
      end += more[part++]?.length ?? Infinity;
    }
    at += left << (flags & 1);
    found.push(
      Array.from({ length: runs }, (_, run) => [all.readUInt16LE(at + 4 * run), all.readUInt16LE(at + 4 * run + 2)]),
    );
    at += 4 * runs + phoneticBytes;
  }
  return found;
}

function readWorkbook(stream: Buffer) {
  const all = [...records(stream, 0)];
  const every = (wanted: number) => all.filter(({ type }) => type === wanted);
  // No font has the number 4.
  const fonts = every(TYPES.font).map(({ data }) => readFont(data));
  fonts.splice(4, 0, {});
  return {
    isOld: all[0]?.data.readUInt16LE(0) !== EXCEL_97,
    fonts,
    styles: every(TYPES.style).map(({ data }) => fonts[data.readUInt16LE(0)]),
    starts: every(TYPES.sheet).map(({ data }) => data.readUInt32LE(0)),
    runs: every(TYPES.strings).flatMap(readFontRuns),
  };
}

function textBoxText({ data, more }: XlsRecord): string {
  const length = data.readUInt16LE(10);
  return more.reduce((text, part) => text + characters(part, length - text.length), '');
}

/** An object is a picture with a formula, which holds the name of its program. */
function objectText(data: Buffer): string {
  for (let at = 0; at + 4 <= data.length; at += 4 + data.readUInt16LE(at + 2)) {
    if (data.readUInt16LE(at) !== 9) continue;
    return embeddedObject(data[at + 17] === 3 ? characters(data.subarray(at + 19), data[at + 18]) : '');
  }
  return picture();
}

/** Those of even pages and of the first. */
function moreHeaders(data: Buffer): string[] {
  let at = 38;
  return [30, 32, 34, 36].map((place) => {
    const length = data.readUInt16LE(place);
    const text = length ? characters(data.subarray(at + 2), length) : '';
    if (length) at += 3 + (length << (data.readUInt8(at + 2) & 1));
    return text;
  });
}

function addSheetDetails(sheet: Worksheet, parts: Iterable<XlsRecord>, book: ReturnType<typeof readWorkbook>): void {
  const [headers, drawings]: [string[], string[]] = [[], []];
  /** The titles and names of the chart that is being read. */
  let chart: Set<string> | undefined;
  let object = 0;
  for (const record of parts) {
    const { type, data } = record;
    const format = (column: number, styleAt: number, runs?: FontRun[]) =>
      applyFonts(sheet.rows[data.readUInt16LE(0)]?.[column], book.styles[data.readUInt16LE(styleAt)], book.fonts, runs);
    if ((type === TYPES.header || type === TYPES.footer) && data.length > 1) {
      headers.push(book.isOld ? iconv.decode(data.subarray(1), 'cp1252') : characters(data.subarray(2)));
    } else if (type === TYPES.moreHeaders && data.length > 38) headers.push(...moreHeaders(data));
    else if (type === TYPES.chart) chart = new Set();
    else if (type === TYPES.drawing) drawings.push(...wordArtIn(Buffer.concat([data, ...record.more])));
    else if (type === TYPES.textBox && object !== OBJECTS.comment) drawings.push(textBoxText(record));
    else if (type === TYPES.object) {
      object = data.readUInt16LE(4);
      if (book.isOld && object !== 5) drawings.push(unread('a text box, picture or other object'));
      else if (object === OBJECTS.picture) drawings.push(objectText(data));
    } else if (chart) {
      if (type === TYPES.chartText && !book.isOld) chart.add(characters(data.subarray(3)));
      if (type !== TYPES.end) continue;
      drawings.push(unread(`a chart${chart.size ? ` (${[...chart].join('; ')})` : ''}`));
      chart = undefined;
    } else if (CELLS.has(type)) {
      format(data.readUInt16LE(2), 4, type === TYPES.sharedString ? book.runs[data.readUInt32LE(6)] : undefined);
    } else if (type === TYPES.numbers) {
      for (let at = 4; at + 6 < data.length; at += 6) format(data.readUInt16LE(2) + (at - 4) / 6, at);
    } else if (type === TYPES.row && data.readUInt8(12) & 0x20 && sheet.rows[data.readUInt16LE(0)]) {
      sheet.hiddenRows = (sheet.hiddenRows ?? 0) + 1;
    }
  }
  Object.assign(sheet, { margins: headers.flatMap(headerLines), drawings: joinBlocks(drawings) });
}

export function addXlsDetails(streams: Map<string, Buffer>, sheets: Worksheet[]): void {
  const stream = streams.get('Workbook') ?? streams.get('Book') ?? Buffer.alloc(0);
  let book: ReturnType<typeof readWorkbook> | undefined;
  for (const [index, sheet] of sheets.entries()) {
    try {
      book ??= readWorkbook(stream);
      addSheetDetails(sheet, records(stream, book.starts[index] ?? stream.length), book);
    } catch (error) {
      // Other programs write records too short, and the cells are still good.
      if (!(error instanceof RangeError)) throw error;
      sheet.drawings = unread('any headers, drawings and strike-through, whose records are damaged');
    }
  }
}
