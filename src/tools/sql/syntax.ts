// DuckDB's own parse of a query.
import type { DuckDBConnection } from '@duckdb/node-api';
import { Problem } from './protocol.js';

export interface Node {
  class?: string;
  type?: string;
  alias?: string;
  literal?: { kind: string; text?: string };
  column_names?: string[];
  using_columns?: string[];
  function_name?: string;
  function?: Node;
  arguments?: { expression: Node }[];
  select_list?: Node[];
  from_table?: Node;
  where_clause?: Node;
  group_expressions?: Node[];
  condition?: Node;
  modifiers?: Node[];
  cte_map?: { map?: { key: string; value: { aliases?: string[]; query_node: Node } }[] };
  table_name?: string;
  column_name_alias?: string[];
  subquery?: { node: Node };
  subquery_type?: string;
  left?: Node;
  right?: Node;
  exclude_list?: string[];
  expr?: Node;
  pivots?: Node[];
  unpivot_names?: string[];
}

/** The others read files, or change the database's state. */
const TABLE_FUNCTIONS = new Set(['range', 'generate_series', 'unnest', 'json_each', 'json_tree', 'histogram']);
const ONLY_SELECT =
  'Only one read-only SELECT can be run. A PIVOT must list its values, as in ON year IN (2023, 2024).';

export function* nodes(tree: unknown): Generator<Node> {
  if (typeof tree !== 'object' || tree === null) return;
  yield tree;
  for (const child of Object.values(tree)) yield* nodes(child);
}

export const called = (node: Node | undefined) => node?.function_name?.toLowerCase() ?? '';

/** In lower case. */
export function namedColumns(tree: unknown): Set<string> {
  const names = [...nodes(tree)].flatMap((node) => [...(node.column_names ?? []), ...(node.using_columns ?? [])]);
  return new Set(names.map((name) => name.toLowerCase()));
}

/** Whether a part of a query takes in a column, by its name or with a star. */
export function takesColumn(tree: unknown, name: string): boolean {
  const covers = ({ exclude_list = [], expr }: Node) => {
    if (exclude_list.some((excluded) => excluded.toLowerCase() === name.toLowerCase())) return false;
    if (expr?.literal?.text === undefined) return true;
    try {
      return new RegExp(expr.literal.text).test(name);
    } catch {
      return true;
    }
  };
  return (
    namedColumns(tree).has(name.toLowerCase()) || [...nodes(tree)].some((node) => node.class === 'STAR' && covers(node))
  );
}

export async function parseSelect(connection: DuckDBConnection, query: string): Promise<Node> {
  const parsed = await connection.runAndReadAll(
    'SELECT json_serialize_sql($1::VARCHAR, skip_empty := true, skip_null := true)',
    [query],
  );
  const tree = JSON.parse(String(parsed.getRows()[0]?.[0]));
  if (tree.error_type === 'parser') throw new Problem(`Parser Error: ${tree.error_message}`);
  if (tree.statements?.length !== 1) throw new Problem(ONLY_SELECT);
  for (const node of nodes(tree)) {
    if (/^(INSERT|UPDATE|DELETE|MERGE|COPY)\w*_NODE$/.test(String(node.type))) throw new Problem(ONLY_SELECT);
    if (node.type === 'TABLE_FUNCTION' && !TABLE_FUNCTIONS.has(called(node.function))) {
      throw new Problem(
        `${called(node.function)}() is not available. List each file in tables, and select from its name.`,
      );
    }
  }
  return tree.statements[0].node;
}

/** Whether it shows rows of one table as they are: nothing is counted, added up, joined or ranked. */
export function onlyLooks(query: Node): boolean {
  const modifiers = (query.modifiers ?? []).map(({ type }) => type);
  const isWithin = (type: string) => modifiers.every((modifier) => modifier === type);
  return (
    query.from_table?.type === 'BASE_TABLE' &&
    !query.cte_map?.map &&
    !query.group_expressions &&
    (isWithin('LIMIT_MODIFIER') || isWithin('ORDER_MODIFIER')) &&
    !!query.select_list?.every((item) => ['STAR', 'COLUMN_REF'].includes(item.class ?? '')) &&
    ![...nodes(query)].some((node) => ['SUBQUERY', 'WINDOW'].includes(node.class ?? '')) &&
    ![...nodes(query.select_list)].some((node) => node.class === 'FUNCTION')
  );
}
