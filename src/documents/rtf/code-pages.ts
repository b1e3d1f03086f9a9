import iconv from 'iconv-lite';

const NAMES: Record<number, string> = {
  1200: 'utf-16le',
  10000: 'macintosh',
  20127: 'cp1252',
  20866: 'koi8-r',
  51932: 'euc-jp',
  51949: 'euc-kr',
  54936: 'gb18030',
  65001: 'utf-8',
};

/** Decodes text in the Windows code page that a document declares. */
export function decodeCodePage(bytes: Uint8Array, codePage: number): string {
  if (codePage >= 50220 && codePage <= 50222) return new TextDecoder('iso-2022-jp').decode(bytes);
  return iconv.decode(Buffer.from(bytes), NAMES[codePage] ?? `cp${codePage}`);
}
