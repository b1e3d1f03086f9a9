import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import mammoth from 'mammoth';
import { call } from '../support/shop.js';
import { expectOneLine, newUser } from './support.js';

test("report --out takes its format from the file's name, and refuses a name that promises another", async () => {
  const answer = 'It uses <cite src="S1">a single gateway</cite>.';
  const { root, json, dogged } = await newUser([call('read_file', { path: 'README.md' }), answer]);
  const { id } = await json(['run', 'How are payments taken?']);
  const [word, dated, pdf] = await Promise.all([
    json(['report', id, '--out', 'Report.DOCX']),
    dogged(['report', id, '--out', 'report.2026-01']),
    dogged(['report', id, '--out', 'report.pdf']),
  ]);
  expect([word.format, dated.code]).toEqual(['docx', 0]);
  expect(readFileSync(join(root, 'report.2026-01'), 'utf8')).toMatch(/^# How are payments taken\?/);
  const { value } = await mammoth.convertToHtml({ buffer: readFileSync(join(root, 'Report.DOCX')) });
  expect(value).toMatch(/<li id="footnote-\d+">.*a single gateway.*README\.md:3/);
  expectOneLine(pdf, /cannot be written as \.pdf\. The formats are md, json, html, docx\./);
  expect(existsSync(join(root, 'report.pdf'))).toBe(false);
});
