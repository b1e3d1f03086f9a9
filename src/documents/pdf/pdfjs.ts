// On Node 20, PDF.js replaces Array.prototype.push with a much slower polyfill, for a case that no code here meets.
// The thread goes on to convert other documents, so the original is put back.
const { push } = Array.prototype;
const pdfjs = await import('pdfjs-dist/legacy/build/pdf.mjs');
// @ts-expect-error This half has no types. PDF.js would load it later, with the polyfill again.
await import('pdfjs-dist/legacy/build/pdf.worker.mjs');
Array.prototype.push = push;

export const { AnnotationMode, getDocument, OPS } = pdfjs;
