// Uses of a column that would give a wrong answer with no error.
import { Problem } from './protocol.js';
import type { Column, Table } from './read/grid.js';
import { called, type Node, namedColumns, nodes, takesColumn } from './syntax.js';

/** The places where a query adds columns to each other, or makes rows of them. */
function findMixes(query: Node): unknown[] {
  const terms = (node: Node): Node[] =>
    /^(\+|sum|ifnull)$/.test(called(node))
      ? (node.arguments ?? []).flatMap(({ expression }) => terms(expression))
      : [node];
  return [...nodes(query)].flatMap((node): unknown[] => {
    if (node.type === 'PIVOT' && node.unpivot_names) return [node.pivots];
    if (/^list_(sum|avg)$/.test(called(node))) return [node];
    return called(node) === '+' ? [terms(node).filter((term) => !/^[-*/]/.test(called(term)))] : [];
  });
}

function refuseTotalWithParts({ name, parts = [] }: Column, query: Node, keep: string): void {
  const mixes = (mix: unknown) => takesColumn(mix, name) && parts.some((part) => takesColumn(mix, part));
  if (parts.length === 0 || !findMixes(query).some(mixes)) return;
  throw new Problem(
    `"${name}" is the sum of "${parts[0]}" to "${parts.at(-1)}", so the query would count them twice. Leave it out, as with COLUMNS(* EXCLUDE (…)). If it is no total, set the table's ${keep}.`,
  );
}

function refuseSpanAsLabel({ name, spans }: Column, query: Node, keep: string | undefined): void {
  if (!spans || (spans === 'blank' && !keep)) return;
  const uses = [...nodes(query)].flatMap((node) => [
    node.where_clause,
    node.condition,
    node.group_expressions,
    (node.class === 'CASE' || called(node) === '*') && node,
    // As in GROUP BY 1, or GROUP BY ALL.
    node.select_list?.some(called) && node.select_list.filter((item) => item.class === 'COLUMN_REF'),
  ]);
  if (!namedColumns(uses).has(name.toLowerCase())) return;
  const fill = `select from (SELECT *, last_value("${name}" IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS filled FROM the table)`;
  throw new Problem(
    spans === 'merged'
      ? `"${name}" has numbers that are merged over rows, each in its first row only, so that they add up once. To use it in every row, ${fill}.`
      : `A blank in "${name}" may stand for the value above it. If it does, ${fill}. If it means none, set the table's ${keep}.`,
  );
}

export function refuseMisuse({ columns, keepColumns }: Pick<Table, 'columns' | 'keepColumns'>, query: Node): void {
  const named = namedColumns(query);
  for (const column of columns) {
    if (column.ambiguity && named.has(column.name.toLowerCase())) throw new Problem(column.ambiguity);
    if (keepColumns) refuseTotalWithParts(column, query, keepColumns);
    refuseSpanAsLabel(column, query, keepColumns);
  }
}
