import { expect, test } from '@jest/globals';
import { addCell, newSurvey, readCell } from '../../../src/tools/sql/read/survey.js';
import { findTotals } from '../../../src/tools/sql/read/totals/index.js';

const GROUP_ROWS = 5000;

/** What is kept of a table of 35 million numbered rows: its first groups, and after that only sums and subtotals. */
function digestOfLargeTable() {
  const entries = [];
  const keep = (...cells) =>
    entries.push({ number: entries.length + 2, cells: cells.map((cell) => cell && `${cell}`) });
  let [id, state] = [0, 1];
  for (let group = 0; group < 7000; group++) {
    const sums = [0, 0, 0];
    const isKept = group < 2 || group === 6999;
    for (let row = 0; row < GROUP_ROWS; row++) {
      state = (state * 48_271) % 2_147_483_647;
      const cents = state % 100_000;
      sums[0] += ++id;
      sums[2] += cents;
      if (isKept) keep(id, `Item ${state % 997}`, cents);
    }
    if (!isKept) entries.push({ count: GROUP_ROWS, sums: { '.': sums, ',': sums } });
    keep(null, null, sums[2]);
  }
  return entries;
}

test('running numbers stay names where most rows were not kept, so that 1 + 2 = 3 is no total', () => {
  const entries = digestOfLargeTable();
  const surveys = [0, 1, 2].map(newSurvey);
  for (const row of entries)
    for (const [at, cell] of (row.cells ?? []).entries()) addCell(surveys[at], readCell(cell), row);
  const { certain, doubtful } = findTotals(entries, surveys, ['.', '.', '.']);
  expect([certain.length, doubtful]).toEqual([7000, []]);
});
