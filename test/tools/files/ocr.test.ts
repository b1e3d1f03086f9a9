import { expect, test } from '@jest/globals';
import { picture } from '../../support/picture.js';
import { folderWith, stretchesOf, toolsAt } from '../support.js';

test('every tool marks text that OCR read, and a picture without text is no unread source', async () => {
  const tools = toolsAt(
    folderWith({ 'scan.png': picture('The harbour was closed in winter'), 'logo.png': picture('') }),
  );
  const read = await tools.read_file({ path: 'scan.png' });
  const found = [await tools.grep({ pattern: 'harbour' }), await tools.search_files({ query: 'harbour' })];
  for (const output of [read, ...found]) {
    expect(output.text).toContain('The harbour was closed in winter');
    expect(output.note).toContain('Read by OCR');
    expect(stretchesOf(output)).toMatchObject([{ regions: [{ ocr: true }] }]);
    expect(output.unread).toBeUndefined();
  }
  for (const { note } of found) expect(note).toContain('logo.png (pictures without text)');
});
