// A real model's grid against the labellers' clauses.
import { bare } from './script.js';

const wordsOf = (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));

/** CUAD's own rule, that half of their words are shared, or else the quote holds the clause. */
function isMatch(quote, clause) {
  const [quoted, labelled] = [wordsOf(quote), wordsOf(clause)];
  const shared = [...quoted].filter((word) => labelled.has(word)).length;
  return shared / (quoted.size + labelled.size - shared) >= 0.5 || bare(quote).includes(bare(clause));
}

/** Lines of the form `[name, count, among]`, for the items that were reached. */
export function scoreGrid(rows, labels) {
  const cells = rows
    .filter(({ status }) => status !== 'not_reached')
    .flatMap(({ item, cells }) =>
      Object.entries(cells).map(([name, cell]) => {
        const { clauses = [] } = labels.get(item)?.[name] ?? {};
        const quotes = cell.citations.filter(({ verified }) => verified);
        const found = clauses.filter((clause) => quotes.some(({ quote }) => isMatch(quote, clause)));
        return { ...cell, clauses, found };
      }),
    );
  const share = (name, among, counts) => [name, among.filter(counts).length, among.length];
  const checked = (wanted) => cells.filter(({ check }) => check === wanted);
  const all = (field) => cells.flatMap((cell) => cell[field]);
  return [
    ['Labelled clauses that are quoted', all('found').length, all('clauses').length],
    share(
      'Labelled cells that quote a labelled clause',
      cells.filter(({ clauses }) => clauses.length > 0),
      ({ found }) => found.length > 0,
    ),
    share('`quoted` cells that quote a labelled clause', checked('quoted'), ({ found }) => found.length > 0),
    share('`not_found` cells that have no label', checked('not_found'), ({ clauses }) => clauses.length === 0),
    share('Quotes that are verified', all('citations'), ({ verified }) => verified),
    ['Cells that are flagged or unknown', checked('flagged').length + checked('unknown').length, cells.length],
  ];
}
