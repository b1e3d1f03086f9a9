/** A PDF of these objects, numbered from 1. The first is the catalog. */
export function assemblePdf(objects: string[], trailer = ''): Uint8Array {
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`;
  return new Uint8Array(Buffer.from(file + table + end, 'latin1'));
}

/** The objects of a PDF whose pages have these content streams. */
export function pdfObjects(streams: string[], filter = ''): string[] {
  const kids = streams.map((_, index) => `${4 + 2 * index} 0 R`).join(' ');
  return [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Kids [${kids}] /Count ${streams.length} /MediaBox [0 0 2000 2000] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
    ...streams.flatMap((stream, index) => [
      `<< /Type /Page /Parent 2 0 R /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
      `<< /Length ${stream.length} ${filter} >>\nstream\n${stream}\nendstream`,
    ]),
  ];
}

/** A PDF with up to 160 lines of Latin-1 text on each page. A page with no lines is like a scanned one. */
export function makePdf(pages: string[][]): Uint8Array {
  const show = (line: string) => `(${line.replace(/[\\()]/g, '\\$&')}) Tj T*`;
  return assemblePdf(pdfObjects(pages.map((lines) => `BT /F1 10 Tf 12 TL 20 1970 Td ${lines.map(show).join(' ')} ET`)));
}

export const PAGE_HEIGHT = 792;

/** Draws Latin-1 text. `y` is its baseline, from the top of a letter-size page. */
export function textAt(x: number, y: number, text: string, size = 10, font = 'F1'): string {
  return `BT /${font} ${size} Tf ${x} ${PAGE_HEIGHT - y} Td (${text.replace(/[\\()]/g, '\\$&')}) Tj ET\n`;
}

/** Draws lines 12 points apart, each on its own. */
export function linesAt(x: number, y: number, lines: string[], size = 10): string[] {
  return lines.map((line, index) => textAt(x, y + 12 * index, line, size));
}

export function ruleAt(x1: number, y1: number, x2: number, y2: number): string {
  return `${x1} ${PAGE_HEIGHT - y1} m ${x2} ${PAGE_HEIGHT - y2} l S\n`;
}

export function streamObject(content: string, entries = ''): string {
  return `<< /Length ${content.length} ${entries} >>\nstream\n${content}\nendstream`;
}

/** A PDF of letter-size pages. `objects` are numbered from 3; `fonts` and `page` are added to those dictionaries. */
export function drawPdf(
  pages: (string | string[])[],
  { objects = [] as string[], fonts = '', resources = '', page = '', catalog = '' } = {},
): Uint8Array {
  const first = 3 + objects.length;
  const kids = pages.map((_, index) => `${first + 2 * index} 0 R`).join(' ');
  const helvetica = '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>';
  return assemblePdf([
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} /MediaBox [0 0 612 ${PAGE_HEIGHT}] >>`,
    ...objects,
    ...pages.flatMap((content, index) => [
      `<< /Type /Page /Parent 2 0 R /Resources << /Font << /F1 ${helvetica} ${fonts} >> ${resources} >>
       /Contents ${first + 2 * index + 1} 0 R ${page} >>`,
      streamObject([content].flat().join('')),
    ]),
  ]);
}
