import { unreadNote } from '../layout/index.js';
import { legible, thatOcrCanRead } from './languages.js';

export const MAX_OCR_PAGES = 300;
/** Larger images are scaled down to this, which is a little more than a letter-size page at 300 dpi. */
export const MAX_OCR_PIXELS = 9_000_000;
export const MAX_IMAGE_PIXELS = 150_000_000;

export const PAST_OCR_LIMIT = unreadNote(`this page is a picture, and OCR reads ${MAX_OCR_PAGES} pages of a document`);
export const illegible = () => unreadNote(`a picture with no text ${thatOcrCanRead()}`);
export const partlyIllegible = () => unreadNote(`lines that OCR cannot read (it reads ${legible()})`);
