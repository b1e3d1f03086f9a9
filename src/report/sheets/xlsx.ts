// The library that reads workbooks writes no frozen header, wrapped text or marked cell, so the parts are spelled out.
import { strToU8, zipSync } from 'fflate';
import { DoggedError } from '../../schema/errors.js';
import { head, plural, printable } from '../../workflows/rules/text.js';
import { escapeHtml } from '../page/html.js';
import { type Cell, looksLikeFormula, type Sheet } from './sheet.js';

const EXCEL = { cellChars: 32_767, rows: 1_048_576, columns: 16_384 };
const WIDTH = { least: 9, most: 60 };
/** Longer text is not wrapped, so that a row stays a few lines high. */
const WRAPPED_CHARS = 240;
const FIRST_OWN_FORMAT = 164;
/** LibreOffice would show 1 and 0. */
const TRUTH = '"TRUE";"TRUE";"FALSE"';
const FILLS = { head: 'F4F1EA', flagged: 'FCEBDC', unknown: 'E7E6E6' };

const OOXML = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${OOXML}/spreadsheetml/2006/main"`;
const RELATIONS = `${OOXML}/officeDocument/2006/relationships`;

/** Excel reads `_x0041_` as `A`, and one character that XML forbids would keep the whole file from opening. */
const xml = (text: string) =>
  escapeHtml(printable(text.toWellFormed()))
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/_(?=x[\da-f]{4}_)/gi, '_x005F_');

const columnName = (at: number): string =>
  (at >= 26 ? columnName(Math.floor(at / 26) - 1) : '') + String.fromCharCode(65 + (at % 26));

const list = (tag: string, items: string[]) =>
  items.length > 0 ? `<${tag} count="${items.length}">${items.join('')}</${tag}>` : '';

function numberIn(known: Map<string, number>, key: string): number {
  if (!known.has(key)) known.set(key, known.size);
  return known.get(key) ?? 0;
}

class Styles {
  private readonly formats = new Map<string, number>();
  private readonly styles = new Map([['<xf/>', 0]]);

  of({ text, value, look, format = typeof value === 'boolean' ? TRUTH : '' }: Cell): number {
    const formatId = format ? FIRST_OWN_FORMAT + numberIn(this.formats, format) : 0;
    // The first two fills are Excel's own.
    const fill = look ? 2 + Object.keys(FILLS).indexOf(look) : 0;
    const staysText = value === undefined && looksLikeFormula(text) ? ' quotePrefix="1"' : '';
    return numberIn(
      this.styles,
      `<xf numFmtId="${formatId}" fontId="${Number(look === 'head')}" fillId="${fill}" borderId="0" xfId="0"${staysText} applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1"><alignment vertical="top" wrapText="${Number(text.length <= WRAPPED_CHARS)}"/></xf>`,
    );
  }

  write(): string {
    const formats = Array.from(
      this.formats,
      ([code, at]) => `<numFmt numFmtId="${FIRST_OWN_FORMAT + at}" formatCode="${xml(code)}"/>`,
    );
    const fonts = ['', '<b/>'].map((weight) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`);
    const fills = [
      ...['none', 'gray125'].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`),
      ...Object.values(FILLS).map(
        (colour) => `<fill><patternFill patternType="solid"><fgColor rgb="FF${colour}"/></patternFill></fill>`,
      ),
    ];
    const lists = { numFmts: formats, fonts, fills, borders: ['<border/>'], cellStyleXfs: ['<xf/>'] };
    const parts = Object.entries({ ...lists, cellXfs: [...this.styles.keys()] });
    return `<styleSheet ${MAIN}>${parts.map(([tag, items]) => list(tag, items)).join('')}</styleSheet>`;
  }
}

function pieces(cell: Cell): Cell[] {
  const found: Cell[] = [];
  let rest = cell.text;
  do {
    const text = head(rest, EXCEL.cellChars);
    found.push({ ...cell, text });
    rest = rest.slice(text.length);
  } while (rest);
  return found;
}

/** A text that is too long for one cell goes on in further columns, beside its own. */
function withinCells({ header, rows }: Sheet): Cell[][] {
  const spans = header.map((_, at) =>
    rows.reduce((most, row) => Math.max(most, pieces(row[at] ?? { text: '' }).length), 1),
  );
  const spread = (cells: Cell[], filler: (at: number) => Cell) =>
    spans.flatMap((span, at) => {
      const parts = pieces(cells[at] ?? { text: '' });
      return Array.from({ length: span }, (_, part) => parts[part] ?? filler(at));
    });
  const titles = header.map((text): Cell => ({ text, look: 'head' }));
  return [
    spread(titles, (at) => ({ text: `${header[at]} (continued)`, look: 'head' })),
    ...(spans.every((span) => span === 1) ? rows : rows.map((row) => spread(row, () => ({ text: '' })))),
  ];
}

function writeCell(cell: Cell, place: string, styles: Styles): string {
  const { text, value, look } = cell;
  if (!text && !look) return '';
  const start = `<c r="${place}" s="${styles.of(cell)}"`;
  if (value !== undefined) return `${start}${typeof value === 'boolean' ? ' t="b"' : ''}><v>${Number(value)}</v></c>`;
  return text ? `${start} t="inlineStr"><is><t xml:space="preserve">${xml(text)}</t></is></c>` : `${start}/>`;
}

function writeSheet(sheet: Sheet, styles: Styles): string {
  const table = withinCells(sheet);
  const letters = (table[0] ?? []).map((_, at) => columnName(at));
  const rows = sheet.warning ? [...table, [], [{ text: sheet.warning, look: 'flagged' as const }]] : table;
  if (rows.length > EXCEL.rows || letters.length > EXCEL.columns) {
    const limit = `${plural(EXCEL.rows, 'row')} and ${plural(EXCEL.columns, 'column')}`;
    throw new DoggedError('usage', `"${sheet.name}" does not fit Excel's ${limit}. Write it as CSV.`);
  }
  const columns = letters.map((_, at) => {
    const longest = table.reduce((most, row) => Math.max(most, (row[at]?.text.length ?? 0) + 4), WIDTH.least);
    return `<col min="${at + 1}" max="${at + 1}" width="${Math.min(longest, WIDTH.most)}" customWidth="1"/>`;
  });
  const data = rows.map((cells, index) => {
    const written = cells.map((cell, at) => writeCell(cell, `${letters[at]}${index + 1}`, styles));
    return `<row r="${index + 1}">${written.join('')}</row>`;
  });
  const frozen = '<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>';
  return `<worksheet ${MAIN}><dimension ref="A1:${letters.at(-1)}${rows.length}"/><sheetViews><sheetView workbookViewId="0">${frozen}</sheetView></sheetViews><cols>${columns.join('')}</cols><sheetData>${data.join('')}</sheetData><autoFilter ref="A1:${letters.at(-1)}${table.length}"/></worksheet>`;
}

function relationships(targets: { type: string; path: string }[]): string {
  const items = targets.map(
    ({ type, path }, at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONS}/${type}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${OOXML}/package/2006/relationships">${items.join('')}</Relationships>`;
}

/** The sheets' names are ours, so they are short, distinct and free of what Excel forbids. */
export function writeWorkbook(sheets: Sheet[]): Buffer {
  const styles = new Styles();
  const parts = [
    ...sheets.map((sheet, at) => ({
      type: 'worksheet',
      path: `worksheets/sheet${at + 1}.xml`,
      content: writeSheet(sheet, styles),
    })),
    { type: 'styles', path: 'styles.xml', content: styles.write() },
  ];
  const names = sheets.map(({ name }, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="rId${at + 1}"/>`);
  const types = [{ type: 'sheet.main', path: 'workbook.xml' }, ...parts].map(
    ({ type, path }) =>
      `<Override PartName="/xl/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  const files = Object.entries({
    '[Content_Types].xml': `<Types xmlns="${OOXML}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${types.join('')}</Types>`,
    '_rels/.rels': relationships([{ type: 'officeDocument', path: 'xl/workbook.xml' }]),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONS}"><bookViews><workbookView/></bookViews><sheets>${names.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(parts),
    ...Object.fromEntries(parts.map(({ path, content }) => [`xl/${path}`, content])),
  }).map(([path, content]) => [path, strToU8(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n${content}`)]);
  return Buffer.from(zipSync(Object.fromEntries(files), { level: 3 }));
}
