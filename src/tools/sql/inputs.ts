// What a query's values are made from. Where that is unclear a literal counts, as it then needs a source.
import type { Inputs } from './protocol.js';
import { called, type Node, nodes } from './syntax.js';

/** The names of the columns that matter, in lower case. `*` stands for all. */
type Wanted = Set<string>;
type Ctes = Map<string, { query: Node; aliases?: string[]; ctes: Ctes }>;

const ALL: Wanted = new Set(['*']);
/** Parts of a node that choose rows, order them or name a type. */
const STEERING =
  /^(filter|order_bys|orders|partitions|start_expr|end_expr|when_expr|type_expr|modifiers|cte_map|expr)$/;
const IS_TEST = /^(COMPARE_|CONJUNCTION_|OPERATOR_(NOT|IS_))/;
/** By function, which of its arguments can flow into its value. With any other function, all can. */
const FLOWING: [RegExp, number[]][] = [
  [/^(count(_?if)?|ntile|!?~~\*?|contains|(starts|ends)_with|regexp_(matches|full_match))$/, []],
  [/^(round(_even)?|trunc|nullif|(approx_)?quantile\w*|arg_?m(in|ax)|m(in|ax)(_by)?|nth_value|(try_)?strptime)$/, [0]],
  [
    /^(substr(ing)?|left|right|[lr]?trim|split_part|str(ing)?_split|regexp_extract|(json|list|array|struct)_extract\w*|->>?)$/,
    [0],
  ],
  [/^(lag|lead|(regexp_)?replace)$/, [0, 2]],
  [/^(if|date_?(part|trunc|diff|sub))$/, [1, 2]],
];

const lower = (name: string | undefined) => name?.toLowerCase() ?? '';
const textOf = ({ literal }: Node) => (/^(BOOLEAN|NULL)/.test(literal?.kind ?? '') ? undefined : literal?.text);

function withCtes({ cte_map }: Node, outer: Ctes): Ctes {
  let ctes = outer;
  for (const { key, value } of cte_map?.map ?? [])
    ctes = new Map(ctes).set(lower(key), { query: value.query_node, aliases: value.aliases, ctes });
  return ctes;
}

class Flow {
  readonly literals = new Set<string>();
  readonly #traced = new Map<Node, Set<string>>();

  /** Adds the columns that an expression's value is made from to `used`. */
  value(node: Node | null, used: Wanted, ctes: Ctes): void {
    if (typeof node !== 'object' || node === null || IS_TEST.test(node.type ?? '')) return;
    const text = textOf(node);
    if (text) this.literals.add(text);
    for (const name of node.column_names ?? []) used.add(lower(name));
    if (node.class === 'STAR' || node.class === 'POSITIONAL_REFERENCE') used.add('*');
    if (node.class === 'SUBQUERY' && node.subquery_type !== 'SCALAR') return;
    const flowing = FLOWING.find(([name]) => name.test(called(node)))?.[1];
    const parts = flowing
      ? flowing.map((at) => node.arguments?.[at])
      : Object.entries(node).flatMap(([key, part]) =>
          STEERING.test(key) && (key !== 'expr' || node.class === 'STAR') ? [] : [part],
        );
    if (node.type?.endsWith('_NODE')) this.query(node, ALL, used, ctes);
    else for (const part of parts) this.value(part, used, ctes);
  }

  query(node: Node, wanted: Wanted, outer: Wanted, outerCtes: Ctes): void {
    // A CTE that is used twice at each of many levels would otherwise be traced without end.
    const traced = this.#traced.get(node) ?? new Set();
    if (this.#traced.has(node) && [...wanted].every((name) => traced.has(name))) return;
    this.#traced.set(node, new Set([...traced, ...wanted]));
    const ctes = withCtes(node, outerCtes);
    if (!node.select_list) {
      for (const [key, part] of Object.entries(node)) if (!STEERING.test(key)) this.value(part, outer, ctes);
      return;
    }
    const used: Wanted = new Set();
    // Backwards, as an item can use the alias of an earlier one.
    for (const item of node.select_list.toReversed()) {
      const name = lower(item.alias ?? item.column_names?.at(-1));
      if (!name || wanted.has('*') || wanted.has(name) || used.has(name)) this.value(item, used, ctes);
    }
    if (node.from_table) this.#table(node.from_table, used, ctes);
    for (const name of used) outer.add(name);
  }

  #table(node: Node, used: Wanted, ctes: Ctes): void {
    const cte = ctes.get(lower(node.table_name));
    const query = cte?.query ?? node.subquery?.node;
    if (node.type === 'JOIN') {
      // The right side can use columns of the left.
      for (const side of [node.right, node.left]) this.#table(side as Node, used, ctes);
    } else if (query) {
      // Columns that are renamed by position, or a whole row by its table's name.
      const renamed = [node.alias, node.table_name, ...(node.column_name_alias ?? []), ...(cte?.aliases ?? [])];
      this.query(query, renamed.some((name) => used.has(lower(name))) ? ALL : used, used, cte?.ctes ?? ctes);
    } else if (node.type === 'PIVOT' || node.type === 'SHOW_REF') {
      const { source, pivots: _chosen, ...rest } = node as Node & { source?: Node };
      used.add('*');
      this.value(rest, used, ctes);
      if (source) this.#table(source, used, ctes);
    } else this.value(node, used, ctes);
  }
}

function findTables(node: Node | null, outer: Ctes, found: Set<string | Node>): void {
  if (typeof node !== 'object' || node === null) return;
  const ctes = node.cte_map?.map ? withCtes(node, outer) : outer;
  const first =
    node.type === 'TABLE_FUNCTION' && called(node.function) === 'histogram' && node.function?.arguments?.[0];
  const name = lower(first ? (first.expression.column_names?.at(-1) ?? textOf(first.expression)) : node.table_name);
  const cte = ctes.get(name);
  if (name && !cte) found.add(name);
  if (cte && !found.has(cte.query)) findTables(cte.query, cte.ctes, found.add(cte.query));
  for (const [key, part] of Object.entries(node)) if (key !== 'cte_map') findTables(part, ctes, found);
}

export function findInputs(query: Node): Inputs {
  const [flow, found] = [new Flow(), new Set<string | Node>()];
  flow.query(query, ALL, new Set(), new Map());
  findTables(query, new Map(), found);
  // Among rows that the query makes up, a filter or a limit picks any value that it likes.
  const all = [...nodes(query)];
  const makesRows = all.some(
    (node) => /^(range|generate_series)$/.test(called(node)) || node.type === 'RECURSIVE_CTE_NODE',
  );
  const literals = makesRows ? new Set(all.flatMap((node) => textOf(node) ?? [])) : flow.literals;
  return { literals: [...literals], tables: [...found].filter((name) => typeof name === 'string') };
}
