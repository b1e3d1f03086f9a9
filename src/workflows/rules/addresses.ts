// Web addresses in running text.

/** What follows an address's start. It can hold brackets in pairs, and ends in no punctuation. */
export const ADDRESS_TAIL = String.raw`(?:[^\s<>"\x60|\\()[\]“”«»、。，；（）「」]|\([^\s<>\x60|()]*\))*(?<![.,;:!?'’*_~])`;

const WEB_ADDRESS = new RegExp(`https?://${ADDRESS_TAIL}`, 'gi');

/** Each in its canonical form. */
export function webAddressesIn(text: string): string[] {
  return (text.match(WEB_ADDRESS) ?? []).flatMap((address) => URL.parse(address)?.href ?? []);
}
