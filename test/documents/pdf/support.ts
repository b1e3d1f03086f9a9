import { convertBytes } from '../../../src/documents/index.js';
import { drawPdf } from '../../support/pdf.js';

export async function convert(bytes, format = 'pdf') {
  return (await convertBytes({ format, bytes }, new AbortController().signal)).text;
}

/** The text of a PDF of one page, without its divider. */
export async function pageText(content, options?) {
  return (await convert(drawPdf([content], options))).replace('--- page 1 of 1 ---\n', '');
}
