// Tables whose rows of data are known, in many layouts.
const SYLLABLES = 'ka lo mi ra ven tor si bel an du re po'.split(' ');
/** The last few are in no list of words. */
const WORDS = ['Total', 'Subtotaal', 'Yhteensä', '合計', 'Итого', 'Guztira', 'Cyfanswm', 'Iomlán', 'ჯამი'];
const KNOWN_WORDS = 5;

function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (least, most) => least + Math.floor(next() * (most - least + 1));
  return { next, int, pick: (list) => list[int(0, list.length - 1)] };
}

/** `tiny` amounts often add up by chance. */
const AMOUNTS = {
  small: { tiny: true, draw: ({ int }) => int(1, 9) },
  zeros: { tiny: true, draw: ({ int, next }) => (next() < 0.4 ? 0 : int(1, 12)) },
  signed: { tiny: true, draw: ({ int }) => int(-20, 20) },
  tens: { tiny: true, draw: ({ int }) => int(1, 30) * 10 },
  prices: { tiny: true, places: 2, draw: ({ int }) => int(1, 8) * 9.99 },
  hundreds: { draw: ({ int }) => int(100, 999) },
  money: { places: 2, draw: ({ int }) => int(100, 500_000) / 100 },
  ledger: { places: 2, draw: ({ int }) => int(-200_000, 500_000) / 100 },
  skewed: { draw: ({ next }) => Math.round(100 * Math.exp(next() * 7)) },
  rounded: { draw: ({ next }) => 500 + next() * 5000 },
  shares: { places: 1, unit: '%', draw: ({ next }) => 8 + next() * 20 },
};
const OTHERS = {
  id: (_dice, index) => index + 1,
  code: ({ int }) => int(1000, 9999),
  year: ({ int }) => int(2019, 2024),
  date: ({ int }) => `2024-0${int(1, 9)}-${int(10, 28)}`,
  rate: ({ int }) => `${int(1, 60)}%`,
  remark: ({ next, pick }) => (next() < 0.3 ? '' : pick(['paid', 'open', 'late'])),
};
export const LAYOUTS = [
  'below',
  'above',
  'among',
  'groups',
  'groups above',
  'groups and all',
  'all and groups',
  'nested',
];

/** With no `layout` the table is clean. `data` has the lines that are data, and `sum` adds up their `v0`. */
export function makeTable(seed, layout) {
  const roll = dice(seed);
  const { int, pick, next } = roll;
  const kinds = Array.from({ length: pick([1, 1, 1, 2, 3, 6]) }, () => pick(Object.keys(AMOUNTS)));
  const others = Object.keys(OTHERS).filter(() => next() < 0.2);
  const name = () => Array.from({ length: int(2, 3) }, () => pick(SYLLABLES)).join('');
  const isTiny = kinds.every((kind) => AMOUNTS[kind].tiny);
  const style = pick(['word', 'word', 'phrase', 'blank', 'name']);
  const word = pick(WORDS);
  const [hasGroups, keepsGroup, hasHoles] = [next() < 0.5, next() < 0.5, next() < 0.15];
  let count = 0;
  const leaves = (group, length) =>
    Array.from({ length }, () => ({
      isData: true,
      labels: [group, name(), ...others.map((other) => OTHERS[other](roll, count))],
      amounts: kinds.map((kind, at) => (hasHoles && at > 0 && next() < 0.15 ? undefined : AMOUNTS[kind].draw(roll))),
      index: count++,
    }));
  const total = (rows, group = '') => {
    const label = { word, phrase: `${group} ${word}`.trim(), blank: '', name: name() }[style];
    const data = rows.filter(({ isData }) => isData);
    return {
      labels: [
        keepsGroup && style !== 'blank' ? group || label : '',
        label,
        ...others.map((other) => (other === 'rate' ? '30%' : '')),
      ],
      amounts: kinds.map((_kind, at) => data.reduce((sum, { amounts }) => sum + (amounts[at] ?? 0), 0)),
    };
  };
  const plain = (least) => {
    const groups = [name(), name(), name()];
    return Array.from({ length: pick([int(least, 8), int(least, 15), int(10, 60)]) }, () => leaves(pick(groups), 1)[0]);
  };
  const below = (rows, group) => [...rows, total(rows, group)];
  const above = (rows, group) => [total(rows, group), ...rows];
  const groups = (close) =>
    Array.from({ length: int(2, 5) }, (_group, at) => {
      const group = name();
      return close(leaves(group, int(at === 2 ? 1 : 2, 6)), group);
    }).flat();
  const among = (rows) => rows.toSpliced(int(1, rows.length - 1), 0, total(rows));
  const rows = {
    clean: () => plain(3),
    below: () => below(plain(2)),
    above: () => above(plain(2)),
    among: () => among(plain(4)),
    groups: () => groups(below),
    'groups above': () => groups(above),
    'groups and all': () => below(groups(below)),
    'all and groups': () => above(groups(below)),
    nested: () => below([...below(groups(below), name()), ...below(groups(below), name())]),
  }[layout ?? 'clean']();
  const write = (amount, at) => {
    const { places = 0, unit = '' } = AMOUNTS[kinds[at]];
    return amount === undefined ? '' : `${Number(amount.toFixed(places)).toFixed(places)}${unit}`;
  };
  const header = ['group', 'name', ...others, ...kinds.map((_kind, at) => `v${at}`)];
  const lines = [header, ...rows.map(({ labels, amounts }) => [...labels, ...amounts.map(write)])];
  const data = rows.filter(({ isData }) => isData);
  return {
    /** Its amounts are tiny, and no known word or blank label marks its totals. */
    isFaint: isTiny && (style === 'name' || (style !== 'blank' && WORDS.indexOf(word) >= KNOWN_WORDS)),
    text: lines.map((cells) => `${cells.slice(hasGroups ? 0 : 1)}\n`).join(''),
    data: rows.flatMap(({ isData }, at) => (isData ? at + 2 : [])),
    sum:
      data.reduce((sum, { amounts }) => sum + Number.parseFloat(write(amounts[0], 0)), 0) /
      (kinds[0] === 'shares' ? 100 : 1),
  };
}
