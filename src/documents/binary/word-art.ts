const OPTIONS = Buffer.from([0x0b, 0xf0]);
const TEXT = 0xc0;
const HAS_DATA = 0x8000;

/** The texts of the WordArt, such as a watermark, in drawings that Office's binary formats store alike ([MS-ODRAW]). */
export function wordArtIn(drawings: Buffer): string[] {
  const texts: string[] = [];
  for (
    let at = drawings.indexOf(OPTIONS, 2);
    at >= 0 && at + 6 <= drawings.length;
    at = drawings.indexOf(OPTIONS, at + 2)
  ) {
    const [header, end] = [drawings.readUInt16LE(at - 2), at + 6 + drawings.readUInt32LE(at + 2)];
    const listEnd = at + 6 + 6 * (header >> 4);
    if ((header & 0xf) !== 3 || listEnd > end || end > drawings.length) continue;
    // Each long value follows the list, in its order.
    for (let option = at + 6, data = listEnd; option < listEnd; option += 6) {
      const [id, size] = [drawings.readUInt16LE(option), drawings.readUInt32LE(option + 2)];
      if (!(id & HAS_DATA)) continue;
      if ((id & 0x3fff) === TEXT && data + size <= end) texts.push(drawings.toString('utf16le', data, data + size));
      data += size;
    }
    at = end - 2;
  }
  return texts.map((text) => text.replaceAll('\0', ''));
}
