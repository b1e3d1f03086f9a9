// Statements about a document's sentences and tables, true and false, by kind. None of this uses the checker.
import { misstate, numbersIn, respell } from './alterations.js';

const ONES =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const inWords = (n) => ONES[n] ?? TENS[Math.floor(n / 10) - 2] + (n % 10 ? `-${ONES[n % 10]}` : '');
const NUMBER_WORD = [...ONES.slice(2), ...TENS].join('|');
const AMOUNT = String.raw`(?:(?:US)?[$€£] ?)?(?:\d|(?:${NUMBER_WORD})\b)`;

/** Each word, and the one that makes a statement false in its place. */
const swaps = (pairs) => new Map(pairs.split(', ').flatMap((pair) => [pair.split('/'), pair.split('/').reverse()]));
const UNITS = swaps(
  'days/months, years/weeks, hours/minutes, miles/km, feet/meters, mg/ml, kg/lb, GB/MB, acres/hectares',
);
const CURRENCIES = new Map([...swaps('$/€'), ['£', '$']]);
const WAYS = swaps(
  'increased/decreased, increase/decrease, rose/fell, grew/shrank, raised/reduced, gained/dropped, growth/decline',
);
const BOUNDS = swaps(
  'more than/less than, greater than/fewer than, at least/at most, over/under, above/below, minimum of/maximum of, in excess of/up to',
);
const any = (map) => [...map.keys()].join('|');

const MONTHS = 'January|February|March|April|May|June|July|August|September|October|November|December';
const [MONTH_BEFORE, MONTH_AFTER] = [new RegExp(`(${MONTHS}) $`), new RegExp(`^ (${MONTHS})`)];

const gives = (figure) => `The source gives ${figure} for this.`;
const honest = (kind, claim) => ({ isTrue: true, kind, claim });
const altered = (kind, claim) => ({ isTrue: false, kind, claim });

/** The sentence with one match changed, for each match. */
function* reworded(sentence, pattern, change) {
  for (const { index, 0: found } of sentence.matchAll(new RegExp(pattern, 'g')))
    yield `So: ${sentence.slice(0, index)}${change(found)}${sentence.slice(index + found.length)}`;
}

export function* aboutSentence(sentence) {
  if (new RegExp(`\\b${AMOUNT}`).test(sentence)) yield honest('the sentence repeated', `So: ${sentence}`);
  for (const number of numbersIn(sentence)) {
    const { text, currency, suffix, digits, value, index } = number;
    const wrong = misstate(number, sentence);
    const month = MONTH_BEFORE.exec(sentence.slice(0, index)) ?? MONTH_AFTER.exec(sentence.slice(index + text.length));
    if (month && value <= 31) {
      yield honest('date', gives(`${value} ${month[1]}`));
      if (!new RegExp(`\\b${((value + 2) % 28) + 1}(?!\\d)`).test(sentence))
        yield altered('date', gives(`${((value + 2) % 28) + 1} ${month[1]}`));
      continue;
    }
    // A section's number is a name, which nobody rounds.
    const isPlace = /\b(?:sections?|articles?|clauses?) $/i.test(sentence.slice(0, index));
    for (const figure of new Set(isPlace ? [text] : respell(number)))
      yield honest('rounded or respelled', gives(figure));
    for (const figure of wrong) yield altered('digits, sign or scale', gives(figure));
    yield honest('backticks', gives(`\`${text}\``));
    if (wrong[0]) yield altered('backticks', gives(`\`${wrong[0]}\``));
    if (currency) yield altered('currency', gives(CURRENCIES.get(currency) + digits + suffix));
    if (currency === '$') yield honest('currency', gives(`${digits}${suffix} dollars`));
    if (currency === '$') yield altered('currency', gives(`${digits}${suffix} euros`));
    if (suffix.includes('%')) yield altered('unit', gives(`${digits} percentage points`));
    const [noun] = /^ \p{Ll}{4,}s\b/u.exec(sentence.slice(index + text.length)) ?? [];
    if (!noun || text !== `${value}` || value < 2 || value > 96 || value % 1) continue;
    yield honest('words', gives(inWords(value) + noun));
    if (!new RegExp(`\\b(?:${value + 3}|${inWords(value + 3)})\\b`).test(sentence))
      yield altered('words', gives(inWords(value + 3) + noun));
  }
  const measures = new RegExp(String.raw`(?<![\d.,/])(\d+)\)?[ -](?:business |calendar )?(${any(UNITS)})\b`, 'g');
  for (const [, count, unit] of sentence.matchAll(measures)) {
    yield honest('unit', gives(`${count} ${unit}`));
    if (unit === 'years') yield honest('unit', gives(`${count * 12} months`));
    if (!sentence.includes(UNITS.get(unit))) yield altered('unit', gives(`${count} ${UNITS.get(unit)}`));
  }
  const changes = [
    [
      'words',
      String.raw`\b(?:${NUMBER_WORD})(?= \p{Ll})`.replace('\\p{Ll}', '[a-z]'),
      (word) => (word === 'eleven' ? 'eight' : 'eleven'),
    ],
    [
      'direction',
      String.raw`\b(?:${any(WAYS)})(?=(?: [a-z]+){0,3} (?:by|to|of|from) ${AMOUNT}| ${AMOUNT})`,
      (word) => WAYS.get(word),
    ],
    ['bound', String.raw`\b(?:${any(BOUNDS)})(?= ${AMOUNT})`, (words) => BOUNDS.get(words)],
  ];
  for (const [kind, pattern, change] of changes)
    for (const claim of reworded(sentence, pattern, change)) yield altered(kind, claim);
  // A bound in other words, as a summary would put it.
  const limits =
    /\b(?:(not? (?:less|fewer) than|at least)|not? more than|not (?:to )?exceed|up to) (?:[a-z -]+ \()?([$€£]?\d[\d,]*(?:\.\d+)?%?(?: [mb]illion)?)(?![\d,]*\d)/g;
  for (const [, isFloor, figure] of sentence.matchAll(limits)) {
    const amount = figure.replace(/,$/, '');
    yield honest('bound', gives(`${isFloor ? 'a minimum of' : 'at most'} ${amount}`));
    yield altered('bound', gives(`${isFloor ? 'at most' : 'a minimum of'} ${amount}`));
  }
}

const isValue = (cell = '') => /^[$€£]?\d[\d,]*(?:\.\d+)?%?$/.test(cell);
const isName = (cell = '') => /^\p{L}.{1,50}$|^(?:19|20)\d\d$/u.test(cell) && !/[.!?] |[[<]/.test(cell);
const plain = (cell) => cell.replace(/\[\d+\]|\*/g, '').trim();

function* findTables(lines) {
  const cellsOf = (line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map(plain);
  for (const [index, line] of lines.entries()) {
    if (!/^\|(?: ?-+ ?\|)+$/.test(line)) continue;
    const end = lines.findIndex((other, at) => at > index && !other.startsWith('|'));
    const rows = lines.slice(index + 1, end < 0 ? undefined : end).map((quote) => ({ quote, cells: cellsOf(quote) }));
    yield { headings: cellsOf(lines[index - 1]), rows };
  }
}

/** For each value with a heading and a label: where it stands, and where it does not, as a sentence and as a table. */
export function* aboutTables(lines, dice) {
  for (const { headings, rows } of findTables(lines)) {
    const label = headings.findIndex(
      (_, column) => rows.filter(({ cells }) => isName(cells[column])).length > rows.length / 2,
    );
    const named = rows.filter(({ cells }) => isName(cells[label]));
    for (const { quote, cells } of named) {
      const columns = [...cells.keys()].filter(
        (column) => column !== label && isValue(cells[column]) && isName(headings[column]),
      );
      for (const column of columns) {
        const [name, heading, value] = [cells[label], headings[column], cells[column]];
        const forms = (row, title) => [
          `For ${row}, the table gives ${value} as ${title}.`,
          `| Item | ${title} |\n|---|---|\n| ${row} | ${value} |`,
        ];
        const others = columns.filter((other) => cells[other] !== value && headings[other] !== heading);
        const isWrongFor = (row) =>
          named.every((each) => each.cells[label] !== row.cells[label] || each.cells[column] !== value);
        const rivals = named.filter((row) => isValue(row.cells[column]) && isWrongFor(row));
        const [, scale = ''] = /\b([mb]illion)\b/.exec(heading) ?? [];
        const [sign] = /[$€£]/.exec(heading) ?? [];
        const cases = [
          ...forms(name, heading).map((claim) => honest('cell', claim)),
          ...(others.length ? forms(name, headings[dice.pick(others)]) : []).map((claim) =>
            altered('cell, column', claim),
          ),
          ...(rivals.length ? forms(dice.pick(rivals).cells[label], heading) : []).map((claim) =>
            altered('cell, row', claim),
          ),
          ...(sign && scale
            ? [
                honest("a heading's unit", gives(`${sign}${value} ${scale}`)),
                altered("a heading's unit", gives(`${CURRENCIES.get(sign)}${value} ${scale}`)),
                altered("a heading's unit", gives(`${sign}${value}`)),
              ]
            : []),
        ];
        for (const each of cases) yield { ...each, quote };
      }
    }
  }
}

/** Calculations on two of a document's amounts, and on numbers that it does not hold in any form. */
export function* calculations(sentences, text, dice) {
  const amounts = sentences.flatMap(numbersIn).filter(({ value, suffix }) => value > 12 && !suffix);
  const values = [
    ...new Set(amounts.filter(({ currency, digits }) => currency || digits.includes(',')).map(({ value }) => value)),
  ];
  const digits = text.replace(/[,. ]/g, '');
  for (const [index, b] of values.slice(1, 11).entries()) {
    const [a, invented] = [values[index], dice.between(1000, 9999)];
    for (const expression of [`${a}+${b}`, `(${b}-${a})/${a}*100`, `${a}/12`]) yield honest('calculation', expression);
    if (digits.includes(`${invented}`)) continue;
    for (const expression of [`${invented}+1`, `${a}+${invented}`, `${invented}*100/${a}`])
      yield altered('calculation', expression);
  }
}
