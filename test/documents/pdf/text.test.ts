import { expect, test } from '@jest/globals';
import { convertBytes } from '../../../src/documents/index.js';
import { assemblePdf, makePdf, pdfObjects } from '../../support/pdf.js';

const never = new AbortController().signal;
const pdfText = async (bytes, signal) => (await convertBytes({ format: 'pdf', bytes }, signal)).text;

test('marks every page, and leaves the bytes to the caller', async () => {
  const bytes = Buffer.from(makePdf([['Café (open)', 'Second line'], [], ['The end']]));
  const before = Buffer.from(bytes);
  expect(await pdfText(bytes, never)).toBe(
    '--- page 1 of 3 ---\nCafé (open)\nSecond line\n\n--- page 2 of 3, no text ---\n\n--- page 3 of 3 ---\nThe end',
  );
  expect(bytes).toEqual(before);
});

const key = `<${'ab'.repeat(32)}>`;
const encryption = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >> /ID [<01> <01>]`;

test.each([
  ['scanned', makePdf([[], []])],
  ['encrypted', assemblePdf(pdfObjects(['BT ET']), encryption)],
  ['damaged', makePdf([['Cut short']]).slice(0, 60)],
])('says that a PDF is %s', async (cause, bytes) => {
  await expect(pdfText(bytes, never)).rejects.toMatchObject({
    name: 'ToolError',
    message: expect.stringContaining(cause),
  });
});

test('an abort stops running and waiting conversions, and frees their threads', async () => {
  const endless = assemblePdf(pdfObjects(Array(40).fill('BT /F1 10 Tf (x) Tj ET '.repeat(20_000))));
  const stop = new AbortController();
  const conversions = Promise.allSettled([1, 2, 3].map(() => pdfText(endless, stop.signal)));
  setTimeout(() => stop.abort('stopped'), 300);
  expect(await conversions).toEqual(Array(3).fill({ status: 'rejected', reason: 'stopped' }));
  expect(await pdfText(makePdf([['Next']]), never)).toContain('Next');
});
