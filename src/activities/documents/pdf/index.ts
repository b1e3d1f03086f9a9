import { extractText, getDocumentProxy } from 'unpdf';
import type { Outcome } from '../job.js';

async function pagesOf(bytes: Uint8Array): Promise<string[]> {
  // PDF.js logs its warnings to standard output, which belongs to the report.
  const document = await getDocumentProxy(bytes, { verbosity: 0 });
  const { text } = await extractText(document);
  return text.map((page) => page.trim());
}

export async function fromPdf(bytes: Uint8Array): Promise<Outcome> {
  let pages: string[];
  try {
    pages = await pagesOf(bytes);
  } catch (error) {
    const { name, message } = error as Error;
    if (name === 'PasswordException') return { problem: 'the PDF is encrypted and needs a password' };
    return { problem: `the PDF is damaged, or is not a PDF (${message})` };
  }
  if (!pages.some(Boolean)) {
    return { problem: 'the PDF holds no text: it is probably scanned, and images cannot be read' };
  }
  const marked = pages.map(
    (page, index) => `--- page ${index + 1} of ${pages.length}${page ? '' : ', no text'} ---\n${page}`,
  );
  return { text: marked.map((page) => page.trimEnd()).join('\n\n') };
}
