import { expect, test } from '@jest/globals';
import { checkAnswer } from '../../src/evidence/check.js';
import { renderMarkdown } from '../../src/report/markdown/index.js';
import { folderWith } from '../tools/support.js';
import { toolboxAt } from '../tools/toolbox-support.js';
import { sampleReport } from './sample.js';

test("a query's footnotes have readable numbers, the query once, and what was skipped", async () => {
  const { sql } = await toolboxAt(folderWith({ 'a.csv': 'town,jobs\nOslo,130\nBern,48\nTotal,178\n' }));
  const query = 'SELECT town, jobs / 7 AS daily FROM t';
  const { text, origin } = await sql({ tables: [{ name: 't', path: 'a.csv' }], query });
  const refs = text.split('\n').map((row) => `It is so.<ref src="S1">${row}</ref>`);
  const material = { sources: [{ id: 'S1', origin, text }], evidence: [], asked: [] };
  const { answer, citations, statements } = checkAnswer(refs.slice(2).join(' '), material);
  expect(citations[1].notes).toEqual([expect.stringContaining('Skipped as totals: line 4 "Total 178"')]);
  const report = renderMarkdown(sampleReport({ answer, citations, statements }));
  expect(report).toContain('town: Oslo · daily: 18.5714…');
  expect(report).not.toContain('18.57142');
  expect(report.split(query)).toHaveLength(2);
  expect(report).toMatch(/the query of quote 1.*Skipped as totals/s);
});
