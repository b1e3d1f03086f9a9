// A row is a total if it adds up others and is labelled as no row of data is. With only one of the two it is in doubt.
import type { Stretch } from '../digest.js';
import { cellText, type Row } from '../grid.js';
import type { DecimalMark } from '../numbers.js';
import { cellNumber, isYear, type Survey, usualKind } from '../survey.js';
import { readLabel } from './labels.js';
import { findKin, groupBy, isInSeries, type Kin, type Look, readLooks, standsOut } from './looks.js';
import { findChains, type Item, type Link, type Match, Sums, WEAK_HINT_BITS } from './sums.js';

export interface Totals {
  certain: Row[];
  doubtful: Row[];
  /** They are called totals, and are plainly data. */
  namesakes: Row[];
}

const MAX_LEVELS = 6;
/** A match that chance does not explain, and one that it hardly does. */
const [STRONG_BITS, FAIR_BITS] = [10, 7];
/** A total that was typed, and not kept up to date. */
const STALE = 0.1;
const MAX_FOOT_ROWS = 5;

type Looks = (item: Item) => Look;
const rowOf = (item: Item) => item.row as Row;
const isClose = (value: number, to = NaN, share = 0) => Math.abs(value / to - 1) <= share;
const isCalledTotal = ({ label }: Look) => label === 'total' || label === 'phrase';

/** Years and running numbers name a row, unless they end it. The numbers jump at each of the `stretches`. */
function holdsAmounts(rows: Row[], at: number, stretches: number): boolean {
  const cells = rows.map(({ cells }) => cells[at]).filter((cell) => cellNumber(cell));
  const jumps = cells.filter((cell, index) => index > 0 && Number(cell) !== Number(cells[index - 1]) + 1).length;
  const countsUp = cells.length - jumps > 2 && jumps <= stretches;
  return at === (rows[0]?.cells.length ?? 0) - 1 || !(countsUp || cells.every(isYear));
}

/** Level by level, and each level above or below its rows. */
function findLinks(all: Item[], kin: Kin[]): Link[] {
  const hints = new Map<Row | undefined, number>();
  for (const { rows, bits } of kin) for (const row of rows) hints.set(row, Math.max(bits, hints.get(row) ?? 0));
  for (const item of all) item.hint = hints.get(item.row) ?? 0;
  let [items, links] = [all, [] as Link[]];
  for (let level = 0; level < MAX_LEVELS; level++) {
    const [below, above] = [findChains(items), findChains(items.toReversed())];
    const found = (above.bits > below.bits ? above : below).links;
    if (!found.some(({ match }) => match.rows > 1)) break;
    const totals = new Set(found.map(({ item }) => item));
    [items, links] = [items.filter((item) => !totals.has(item)), links.concat(found)];
  }
  return links;
}

function findLinksOfKin(items: Item[], kin: Kin[]): Link[] {
  const links = findLinks(items, kin);
  const found = new Set(links.map(({ item }) => item.row));
  const share = ({ rows }: Kin) => rows.filter((row) => found.has(row)).length / rows.length;
  const borneOut = kin.filter((one) => one.bits >= STRONG_BITS || share(one) > (one.bits > WEAK_HINT_BITS ? 0.5 : 0.7));
  return links.length === 0 || borneOut.length === kin.length ? links : findLinksOfKin(items, borneOut);
}

/** Rows that look alike, cut the whole table into groups, and each add up their group: telling, however small the sums. */
function findDividers(items: Item[], kin: Kin[]): Row[] {
  return [items, items.toReversed()].flatMap((ordered) => {
    const sums = new Sums(ordered);
    const places = new Map(ordered.map(({ row }, index) => [row, index]));
    return kin.flatMap(({ rows }) => {
      const ends = rows.map((row) => places.get(row) as number).sort((a, b) => a - b);
      // One that follows another, or leads the table, adds up several groups.
      const matches = ends.flatMap((end, at) => {
        const from = (ends[at - 1] ?? -1) + 1;
        return from === end ? [] : [sums.match((ordered[end] as Item).values, from, end)];
      });
      const spans = matches.filter((match) => match && match.rows > 1).length;
      const bits = matches.reduce((sum, match) => sum + (match?.bits ?? -Infinity), 0);
      return ends.at(-1) === items.length - 1 && spans > 1 && bits >= 0 ? rows : [];
    });
  });
}

function isBeyondChance({ bits, parts, size, exact, steady }: Match, isEdge: boolean, rows: number): boolean {
  if (parts < 2) return false;
  if (!steady) return bits >= FAIR_BITS + (isEdge ? 0 : Math.log2(rows));
  if (!exact) return bits >= 4 && bits + parts >= (isEdge && parts > 2 ? 7.5 : 9.5);
  if (parts === 2) return isEdge ? size >= 10 && bits > 2.6 : bits >= FAIR_BITS;
  return bits > 1 && (isEdge || size >= 20);
}

/** A row anywhere that adds up all the others, as World does among countries, or rows of one name that do. */
function findWholes(items: Item[], names: number[], look: Looks, hasTotals: boolean): Row[] {
  const sums = new Sums(items);
  const byRow = new Map(items.flatMap((item) => (item.row ? [[item.row, item]] : [])));
  const rows = [...byRow.keys()];
  const gaps = items.filter((item) => look(item).gap).length;
  const single = rows.filter((row, index) => {
    const item = byRow.get(row) as Item;
    const match = sums.match(item.values, 0, items.length, 1);
    const isEdge = index === 0 || index === rows.length - 1;
    const { label, unlabelled, keyed, gap } = look(item);
    // Where a total would stand, or the only row that lacks a name.
    const isPlaced = !hasTotals && (isEdge ? !keyed && !isInSeries(row, rows) : gap && gaps === 1);
    if (!match) return isPlaced && sums.fallsJustShort(item.values);
    if (match.rows > 1 && (unlabelled || (label && label !== 'statistic'))) return true;
    if (isBeyondChance(match, isEdge, rows.length)) return true;
    if (match.rows < 2 || match.bits < 0) return false;
    // 10 + 20 = 30 is often chance, but nothing else would tell a total under an unknown word.
    return (isPlaced && match.exact && match.parts > 1) || (isEdge && standsOut(row, rows));
  });
  const greatest = new Set(
    sums.columns.map(({ values, runnerUp }) => items[values.findIndex((value) => value > runnerUp)]?.row),
  );
  const named = names.flatMap((at) => {
    const groups = [...groupBy(rows, ({ cells }) => cellText(cells[at])).values()];
    return groups.filter((group) => {
      const label = readLabel(cellText(group[0]?.cells[at]));
      // Rates do not add up, and a table may list only some of the world.
      if (label === 'all' && rows.length > 2 && group.some((row) => greatest.has(row))) return true;
      const isPanel = group.length > 1 && groups.length > 2 && groups.every(({ length }) => length === group.length);
      if (isPanel && (label === 'all' || label === 'total')) return true;
      // Two halves that agree are debits and credits.
      if (groups.length < 3 || group.length < 2 || group.length > rows.length / 2) return false;
      const values = sums.columns.map((_amounts, column) =>
        group.reduce((sum, row) => sum + (byRow.get(row)?.values[column] || 0), 0),
      );
      const match = sums.match(values, 0, items.length, group.length);
      return match?.steady && match.bits >= STRONG_BITS - 1;
    });
  });
  return [...single, ...named.flat()];
}

function findCertain(links: Link[], rest: Item[], look: Looks): Item[] {
  const kindOf = (item: Item) => (look(item).unlabelled ? 'unlabelled' : isCalledTotal(look(item)) && look(item).label);
  const ofData = new Set(rest.filter((item) => !look(item).keyed && item.values.some(Boolean)).map(kindOf));
  const marked = links.filter(({ item }) => kindOf(item) && !ofData.has(kindOf(item)) && !look(item).keyed);
  const addsUp = marked.filter(({ match }) => match.rows > 1);
  const together = addsUp.reduce((sum, { match }) => sum + match.bits, 0);
  const proven = addsUp.filter(({ item, match: { bits }, closed }) => {
    if (bits >= STRONG_BITS) return true;
    const { label, gap } = look(item);
    if (label === 'total') return gap || (closed && bits >= 0);
    // A name may simply be missing, so the arithmetic of all such rows must leave no room for chance.
    if (!label) return closed && bits >= 0 && together >= STRONG_BITS;
    return closed && (addsUp.length > 1 || bits >= FAIR_BITS || gap);
  });
  const kinds = new Set(proven.map(({ item }) => kindOf(item)));
  const ofOne = marked.filter(({ item, match }) => match.rows === 1 && kinds.has(kindOf(item)));
  return [...proven, ...ofOne].map(({ item }) => item);
}

/** Rows that look like totals and add up to nothing: stale, filtered, rates, means, or data after all. */
function weighLooks(rest: Item[], look: Looks, hasTotals: boolean): Totals {
  const totals: Totals = { certain: [], doubtful: [], namesakes: [] };
  const isPlain = (item: Item) => !look(item).label && !look(item).unlabelled;
  const [first, last, plain] = [rest.findIndex(isPlain), rest.findLastIndex(isPlain), rest.filter(isPlain)];
  const [{ columns }, { columns: all }] = [new Sums(plain), new Sums(rest)];
  const count = plain.reduce((sum, { count }) => sum + count, 0);
  const isNear = ({ values }: Item, share: number, divisor = 1) =>
    columns.some(({ sums }, at) => isClose((values[at] ?? NaN) * divisor, sums.at(-1), share));
  const statistics = groupBy(rest.filter((item) => look(item).label === 'statistic').map(rowOf), ({ cells }) =>
    cells.filter((cell) => !cellNumber(cell)).join(),
  );
  const repeated = new Set([...statistics.values()].filter(({ length }) => length > 1).flat());
  for (const [index, item] of rest.entries()) {
    if (isPlain(item) || plain.length === 0) continue;
    const { label, gap, keyed, unlabelled } = look(item);
    const [row, isFoot] = [rowOf(item), index > last];
    const isEdge = isFoot || index < first;
    const outweighs = (other?: Item) =>
      other?.values.some((value, at) => Math.abs(item.values[at] ?? 0) > Math.abs(value));
    const isLarge = index > 1 && [rest[index - 1], rest[index - 2]].every(outweighs);
    const isNearSum = plain.length > 1 && isNear(item, STALE);
    if (label === 'statistic') {
      // Max and Min are names too, so the value must be one that a statistic could have.
      const isWithin = columns.some(({ values }, at) => {
        const value = item.values[at] as number;
        return value === count || (values.some((other) => other <= value) && values.some((other) => other >= value));
      });
      const isMean =
        index > 2 && all.some(({ sums }, at) => isClose((item.values[at] ?? NaN) * index, sums[index], 0.01));
      const isNamed = !repeated.has(row) && typeof row.cells[0] === 'string';
      if (keyed || !(gap || (isNamed && (isMean || (isFoot && isWithin))))) continue;
      if (gap && isFoot && isNear(item, 0.002, count)) totals.certain.push(row);
      else if ((isFoot && (gap || count > 2)) || isMean || hasTotals) totals.doubtful.push(row);
    } else if (unlabelled) {
      if (hasTotals || (isEdge && isNearSum) || (isFoot && columns.length > 0 && isLarge && isNear(item, 0.5)))
        totals.doubtful.push(row);
    } else if (label === 'total') {
      const isSuspect = keyed ? isEdge && isNearSum : gap || isEdge || isLarge || hasTotals;
      (isSuspect ? totals.doubtful : totals.namesakes).push(row);
    } else if (label === 'phrase' && !keyed && (gap || hasTotals || (isFoot && isLarge))) totals.doubtful.push(row);
    else if (label === 'all' && index === 0 && !keyed && /^\S+( \P{Lu}|$)/u.test(cellText(row.cells[0])))
      totals.doubtful.push(row);
    else if (isEdge && isNearSum && (label === 'phrase' || !keyed)) totals.doubtful.push(row);
  }
  return totals;
}

/** What follows a table's total, such as tax or last year's figure, may be no data. */
function findFoot(items: Item[], isSummary: (item: Item) => boolean, look: Looks): Row[] {
  const first = items.findIndex(isSummary);
  const [head, foot] = [items[first], items.slice(first)];
  if (first < 2 || !head || !(look(head).label || look(head).unlabelled) || look(head).keyed) return [];
  const last = foot.findLastIndex(isSummary);
  const shapes = new Set(items.slice(0, first).map((item) => look(item).shape));
  const isData = (item: Item, at: number) =>
    !item.row || look(item).keyed || (at < last && shapes.has(look(item).shape));
  const others = foot.filter((item) => !isSummary(item));
  const goesOn = others.length > MAX_FOOT_ROWS || foot.some((item, at) => !isSummary(item) && isData(item, at));
  return goesOn ? [] : others.map(rowOf);
}

const ORDINARY: Look = { gap: false, unlabelled: false, keyed: false, lacking: [], shape: '' };

/** `surveys` are of the rows among `entries`, and `marks` says how each column's numbers are written. */
export function findTotals(entries: (Row | Stretch)[], surveys: Survey[], marks: (DecimalMark | undefined)[]): Totals {
  const rows = entries.filter((entry) => 'cells' in entry);
  const positions = [...surveys.keys()];
  const amounts = positions.filter(
    (at) => usualKind(surveys[at] as Survey) === 'number' && holdsAmounts(rows, at, entries.length - rows.length),
  );
  const items = entries.map((entry): Item => {
    if ('sums' in entry)
      return { count: entry.count, hint: 0, values: amounts.map((at) => entry.sums[marks[at] ?? '.'][at] ?? 0) };
    const values = amounts.map((at) => {
      const number = cellNumber(entry.cells[at]);
      return Number(number?.[marks[at] ?? '.'] ?? number?.['.'] ?? number?.[',']);
    });
    return { row: entry, count: 1, hint: 0, values };
  });
  const looks = readLooks(rows, surveys, amounts);
  const look = ({ row }: Item) => (row && looks.get(row)) || ORDINARY;
  const kin = findKin(looks);
  const links =
    amounts.length > 0
      ? findLinksOfKin(
          items,
          kin.filter(({ bits }) => bits > 0),
        )
      : [];
  const linked = new Set(links.map(({ item }) => item));
  const rest = items.filter((item) => !linked.has(item));
  const certain = new Set(findCertain(links, rest, look).map(rowOf));
  const wholes = findWholes(
    rest.filter((item) => !(look(item).label === 'statistic' && look(item).gap)),
    positions.filter((at) => !amounts.includes(at)),
    look,
    links.length > 0,
  );
  const byLooks = weighLooks(rest, look, links.length + wholes.length > 0);
  for (const row of byLooks.certain) certain.add(row);
  const doubtful = new Set([...[...linked].map(rowOf), ...wholes, ...byLooks.doubtful, ...findDividers(items, kin)]);
  for (const [row, { formula }] of looks) if (formula) (formula === 'sum' ? certain : doubtful).add(row);
  const isSummary = (item: Item) => certain.has(rowOf(item)) || doubtful.has(rowOf(item));
  if (!wholes.includes(items.find(isSummary)?.row as Row))
    for (const row of findFoot(items, isSummary, look)) doubtful.add(row);
  // Rows with no name stand or fall together.
  const nameless = rows.filter((row) => looks.get(row)?.unlabelled);
  if (nameless.some((row) => doubtful.has(row))) for (const row of nameless) doubtful.add(row);
  return {
    certain: rows.filter((row) => certain.has(row)),
    doubtful: rows.filter((row) => doubtful.has(row) && !certain.has(row)),
    namesakes: byLooks.namesakes.filter((row) => !doubtful.has(row) && !certain.has(row)),
  };
}
