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
