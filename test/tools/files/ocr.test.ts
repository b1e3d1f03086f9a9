import { expect, test } from '@jest/globals';
import { picture, scan } from '../../support/picture.js';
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

test('a scan that OCR cannot read points to view_page, and a blank picture does not', async () => {
  const german = scan(['Die Gebühr für die Überprüfung beträgt 4.250 Euro.', 'Sie ist spätestens im März fällig.']);
  const tools = toolsAt(folderWith({ 'scan.png': german, 'blank.png': picture('') }));
  await expect(tools.read_file({ path: 'scan.png' })).rejects.toThrow(/in English\)\. view_page can look at it\.$/);
  await expect(tools.read_file({ path: 'blank.png' })).rejects.toThrow(/it is blank\.$/);
});
