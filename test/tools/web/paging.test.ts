import { expect, test } from '@jest/globals';
import { ocrRemark, showRanges } from '../../../src/tools/web/paging.js';

test.each([
  ['The fine was <2500>000', '[…]\n\n2500[…]'],
  ['<The fine was 2 500 >000 euros', 'The fine was 2 500[…]'],
  ['The fine was 2 <500 000 euros>', '[…]500 000 euros'],
  ['un<safe for children>', '[…]safe for children'],
  ['un-\n<safe for children>', '[…]safe for children'],
  ['not <safe> now', '[…]\n\nsafe\n\n[…]'],
  ['前です。<安全です。>後です', '[…]\n\n安全です。\n\n[…]'],
  ['<All of it>', 'All of it'],
])('the cut touches a word only where it may split one: %j', (marked, shown) => {
  const range = { from: marked.indexOf('<'), to: marked.indexOf('>') - 1 };
  expect(showRanges({ text: marked.replace(/[<>]/g, ''), regions: [] }, [range]).text).toBe(shown);
});

test('each passage keeps its own page, and OCR is announced', () => {
  const text = '--- page 1 of 2 ---\nTyped words\n--- page 2 of 2, OCR ---\nScanned words';
  const regions = [
    { line: 1, page: 1 },
    { line: 3, page: 2, ocr: true },
  ];
  const range = (word) => ({ from: text.indexOf(word), to: text.indexOf(word) + word.length });
  const shown = showRanges({ text, regions }, [range('Typed'), range('Scanned')]);
  const lines = shown.text.split('\n');
  expect(shown.regions.map(({ line, ...place }) => [lines[line - 1], place])).toEqual([
    ['Typed', { page: 1 }],
    ['Scanned', { page: 2, ocr: true }],
  ]);
  expect(ocrRemark(shown.regions)).toContain('Some of this was read by OCR');
  expect(ocrRemark(shown.regions.slice(0, 1))).toBe('');
});
