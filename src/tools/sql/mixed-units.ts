// A table may give each row's currency or unit in a column of its own. A sum that takes no notice of it means nothing.
import type { DuckDBConnection } from '@duckdb/node-api';
import { findUnit } from '../../evidence/figures/units.js';
import { Problem } from './protocol.js';
import { identifier } from './store.js';
import { called, type Node, namedColumns, nodes } from './syntax.js';

const ROWS_SAMPLED = 100;
const VALUES_EXAMINED = 200;
const CODES = new Set(Intl.supportedValuesOf('currency'));
const anyWord = (words: string) => new RegExp(`(?<!\\p{L})(?:${words})s?(?!\\p{L})`, 'iu');
const MONEY = anyWord(
  'price|cost|fee|tax|vat|net|gross|salary|revenue|sale|spend|balance|debit|credit|paid|preis|umsatz|prix|precio',
);
const AMOUNT = anyWord('amount|amt|value|total|betrag|summe|wert|montant|valeur|importe?|valor|bedrag');
const COUNT = anyWord('qty|quantity|count|number|unit|item|population|hour|day|weight|menge|anzahl');
const RATE = anyWord('rate|fx|factor|kurs|taux');
const UNIT_HEADING = anyWord('unit|uom|measure|einheit|unité|unidad|eenheid');

/** `amountUsd` and `amount_usd` as words. */
const spaced = (name: string) => name.replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, ' ');
const isCurrency = (text: string) => CODES.has(text.toUpperCase()) || /^[A-Z]{0,3}\p{Sc}$/u.test(text);
const hasOwnCurrency = (name: string) =>
  name
    .split(/[\s()[\],]+/)
    .some((word) => /^(?:usd|eur|gbp|base|home)$/i.test(word) || (word === word.toUpperCase() && isCurrency(word)));

const KINDS = [
  {
    noun: 'currencies',
    holds: (_heading: string, value: string) => isCurrency(value),
    measures: (name: string, isBeside: boolean) =>
      !hasOwnCurrency(name) && (MONEY.test(name) || (!COUNT.test(name) && (isBeside || AMOUNT.test(name)))),
  },
  {
    noun: 'units',
    holds: (heading: string, value: string) => UNIT_HEADING.test(heading) && findUnit(value).length > 0,
    measures: (name: string, isBeside: boolean) => isBeside && !MONEY.test(name),
  },
];

/** The columns that a query adds up or averages, unless it converts them by a rate. In lower case. */
function addedColumns(query: Node): Set<string> {
  const sums = [...nodes(query)].filter((node) => /^(?:f?sum|avg|mean|median)$/.test(called(node)));
  const terms = sums.map((node) => [...namedColumns(node.arguments)]);
  return new Set(terms.filter((names) => !names.some((name) => RATE.test(spaced(name)))).flat());
}

export async function refuseMixedUnits(connection: DuckDBConnection, table: string, query: Node): Promise<void> {
  const [added, named] = [addedColumns(query), namedColumns(query)];
  if (added.size === 0) return;
  const from = identifier(table);
  const sample = await connection.runAndReadAll(`FROM ${from} LIMIT ${ROWS_SAMPLED}`);
  const names = sample.columnNames();
  for (const [at, values] of sample.getColumns().entries()) {
    const heading = names[at] as string;
    if (named.has(heading.toLowerCase())) continue;
    for (const { noun, holds, measures } of KINDS) {
      const isOne = (value: unknown) => typeof value === 'string' && holds(spaced(heading), value.trim());
      const amount = names.find(
        (name, index) => added.has(name.toLowerCase()) && measures(spaced(name), Math.abs(index - at) === 1),
      );
      if (!amount || !values.some(isOne)) continue;
      const column = identifier(heading);
      const distinct = await connection.runAndReadAll(
        `SELECT min(${column}) FROM ${from} WHERE ${column} <> '' GROUP BY upper(trim(${column})) ORDER BY 1 LIMIT ${VALUES_EXAMINED}`,
      );
      const all = distinct.getRows().flat();
      const found = all.filter(isOne);
      // Some codes of countries and firms are those of currencies too.
      if (found.length < 2 || found.length <= all.length / 2) continue;
      throw new Problem(
        `"${heading}" has several ${noun}, such as ${found[0]} and ${found[1]}, so "${amount}" cannot simply be added up. ` +
          `Group or filter by "${heading}", or convert. If it does not apply to "${amount}", select count(${column}) as well.`,
      );
    }
  }
}
