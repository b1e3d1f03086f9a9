// What a number is measured in: a unit, a currency or a percentage, and the unit that it is a rate of.

import { table } from './words.js';

export interface Unit {
  family: string;
  /** Bytes have two: in thousands, and in 1,024s. */
  factors: number[];
  /** What it may be, where nothing converts one to another: currencies, or percent and points. Absent for any. */
  variants?: string[];
}

/** A unit as it is written, such as `km/h`. */
export interface Measure {
  unit?: Unit;
  per?: Unit;
}

const unit = (family: string, factor = 1, variants?: string[]): Unit => ({ family, factors: [factor], variants });
const family = (name: string, units: Record<string, number>) =>
  Object.entries(units).map(([words, factor]): [string, Measure[]] => [words, [{ unit: unit(name, factor) }]]);
const either = (...units: Unit[]) => units.map((each) => ({ unit: each }));

const [HOUR, DAY, YEAR] = [3600, 86_400, 31_557_600];
const [MILE, POUND] = [1609.344, 453.59237];

export const PERCENT = unit('percent', 1, ['percent']);
export const POINTS = unit('percent', 1, ['points']);
/** A heading's "%" is as often over points. */
export const PERCENT_OR_POINTS = unit('percent');
/** Of a number as it stands under a heading that gives its scale. It agrees with no unit, not even itself. */
export const UNSCALED = unit('unscaled', 1, []);

/** Each code's own signs and names. */
const CURRENCIES: Record<string, string> = {
  USD: 'US$|US $|U.S.$|U.S. $|US dollar|U.S. dollar|United States dollar|美元',
  EUR: '€|euro|евро|ユーロ|欧元',
  GBP: '£|pound sterling|pounds sterling|British pound|sterling',
  CAD: 'C$|CA$|CDN$|Canadian dollar',
  AUD: 'A$|AU$|Australian dollar',
  NZD: 'NZ$|New Zealand dollar',
  HKD: 'HK$|Hong Kong dollar',
  SGD: 'S$|Singapore dollar',
  TWD: 'NT$',
  BRL: 'R$|reais',
  JPY: 'yen|円',
  CNY: 'RMB|yuan|renminbi|元',
  INR: '₹|Rs|Rs.|rupee',
  KRW: '₩|원|Korean won',
  CHF: 'Swiss franc|Franken',
  RUB: '₽|rouble|ruble|руб',
  PLN: 'zł|zloty',
  MYR: 'RM|ringgit',
  ILS: '₪|shekel',
  ...Object.fromEntries('SEK NOK DKK MXN ZAR AED SAR CZK HUF THB IDR NGN UAH'.split(' ').map((code) => [code, code])),
};
const SHARED_NAMES = {
  '$|dollar|dólares|ドル|달러': 'USD CAD AUD NZD HKD SGD TWD BRL MXN',
  '¥|￥': 'JPY CNY',
  'kr|kronor|kroner': 'SEK NOK DKK',
};

const MONEY = new Map(
  [
    ...Object.entries(CURRENCIES).map(([code, names]) => [`${code}|${code}$|${code} $|${names}`, code]),
    ...Object.entries(SHARED_NAMES),
  ].flatMap(([names = '', codes = '']) => {
    const money = unit('money', 1, codes.split(' '));
    return names.split('|').map((name) => [name.toLowerCase(), money] as const);
  }),
);
const MONEY_NAME = [...MONEY.keys()]
  .sort((a, b) => b.length - a.length)
  .map((name) => name.replace(/[$.]/g, '\\$&'))
  .join('|');
const CURRENCY = String.raw`(?:(?<![a-z])|(?=\p{Sc}))(${MONEY_NAME}|\p{Sc})s?(?:(?![a-z])|(?<=\p{Sc}))`;
const [ANY_CURRENCY, LEADING_CURRENCY] = [new RegExp(CURRENCY, 'giu'), new RegExp(`^${CURRENCY}`, 'iu')];
const TRAILING_CURRENCY = new RegExp(`${CURRENCY} ?$`, 'iu');
const currency = (name: string) => MONEY.get(name.toLowerCase()) ?? unit('money', 1, [name]);

const UNITS = table<Measure[]>([
  ...family('time', {
    'ns nanosecond': 1e-9,
    'µs μs microsecond': 1e-6,
    'ms millisecond': 1e-3,
    's sec second sekunden secondes segundos 秒': 1,
    'min minute minuten minutos': 60,
    'h hr hour stunde stunden heure hora 時間 小时': HOUR,
    'day tage tagen jour día': DAY,
    'wk week woche wochen semaine semana': 7 * DAY,
    'month monat monate monaten mois meses': YEAR / 12,
    'yr year annum jahr jahre jahren ans année año': YEAR,
  }),
  ...family('mass', {
    'µg μg mcg microgram': 1e-6,
    'mg milligram': 1e-3,
    'g gram': 1,
    'kg kilo kilogram': 1e3,
    't tonne tonnen': 1e6,
    lb: POUND,
    'oz ounce': POUND / 16,
  }),
  ...family('length', {
    'nm nanometre nanometer': 1e-9,
    'µm μm micron': 1e-6,
    'mm millimetre millimeter': 1e-3,
    'cm centimetre centimeter': 0.01,
    'metre meter': 1,
    'km kilometre kilometer': 1e3,
    'inch inches': 0.0254,
    'ft foot feet': 0.3048,
    'yd yard': 0.9144,
    'mi mile meilen': MILE,
  }),
  ...family('area', { 'ha hectare': 1e4, acre: 4046.856, sqm: 1, sqft: 0.3048 ** 2 }),
  ...family('volume', {
    'µl μl µL μL': 1e-6,
    'ml mL millilitre milliliter': 1e-3,
    'dl dL': 0.1,
    'l L litre liter': 1,
    'bbl barrel': 158.987,
  }),
  ...family('power', { mW: 1e-3, 'W watt': 1, 'kW kilowatt': 1e3, 'MW megawatt': 1e6, 'GW gigawatt': 1e9, hp: 745.7 }),
  ...family('energy', { Wh: 1, kWh: 1e3, MWh: 1e6, GWh: 1e9, TWh: 1e12, kJ: 1 / 3.6, MJ: 1e3 / 3.6, kcal: 1.1622 }),
  ...family('frequency', { Hz: 1, kHz: 1e3, MHz: 1e6, GHz: 1e9 }),
  ...family('pressure', { Pa: 1, hPa: 100, kPa: 1e3, MPa: 1e6, psi: 6894.76, mmHg: 133.322 }),
  ...family('voltage', { mV: 1e-3, 'V volt': 1, kV: 1e3 }),
  ...family('current', { mA: 1e-3, 'amp ampere': 1 }),
  ...family('substance', { 'µmol μmol': 1e-6, mmol: 1e-3, mol: 1 }),
  ...family('dilution', { ppm: 1e-6, ppb: 1e-9 }),
  ...family('bit rate', { 'kbps Kbps': 1e3, 'Mbps Mbit': 1e6, 'Gbps Gbit': 1e9 }),
  ...family('money', { 'cent pence ¢': 0.01 }),
  ...['B byte', 'kB KB KiB kilobyte', 'MB MiB megabyte', 'GB GiB gigabyte', 'TB TiB terabyte'].map(
    (words, power): [string, Measure[]] => [
      words,
      either({ family: 'bytes', factors: [1000 ** power, 1024 ** power] }),
    ],
  ),
  ['m', either(unit('length'), unit('time', 60))],
  ['pound', either(unit('mass', POUND), currency('£'))],
  ['ton', either(unit('mass', 1e6), unit('mass', 2000 * POUND))],
  ['gal gallon', either(unit('volume', 3.785), unit('volume', 4.546))],
  ['mph', [{ unit: unit('length', MILE), per: unit('time', HOUR) }]],
  ['kph', [{ unit: unit('length', 1e3), per: unit('time', HOUR) }]],
  ['°C ℃ celsius', either(unit('temperature', 1, ['C']))],
  ['°F ℉ fahrenheit', either(unit('temperature', 1, ['F']))],
  ['point pt pts', [{ unit: POINTS }, {}]],
  ['bp bps', [{ unit: unit('percent', 0.01) }, { unit: unit('bit rate') }]],
]);

/** The readings of a unit's symbol or name. The case of a symbol matters, as in `mW` and `MW`. */
export function findUnit(word: string): Measure[] {
  const name = word.length > 2 && !/^.[A-Z][a-z]?$|^.Wh$/.test(word) ? word.toLowerCase() : word;
  return UNITS.get(word) ?? UNITS.get(name) ?? (name.length > 2 ? UNITS.get(name.replace(/s$/, '')) : undefined) ?? [];
}

const LEAD_IN =
  /^\)?[ -]?(?:(?:consecutive|successive|full|additional|further|more|contract|metric|degrees|de) ){0,2}(?:(business|working|calendar|square|sq\.?|cubic)[ -])?/i;
const WORD =
  /^(?:° ?[CF]|[℃℉¢]|[\p{sc=Latn}µμ]+|秒|時間|小时)(?![\p{sc=Latn}\d&]|(?<!\p{L}{3})['’])([²³]|(?<=watt)[ -]hours?)?/u;
const PER = String.raw`(?: ?/ ?| (?:per|an?|each|every|pro|par) )(?:calendar )?(\p{L}+)`;
const PERIODIC = String.raw`\b(hourly|daily|weekly|monthly|yearly|annual(?:ly)?|p\.a\.)(?!\p{L})`;
/** The second is that of "per user per month". */
const RATE = new RegExp(String.raw`^(?: \p{L}+)??(?:${PER}(?:,?${PER})?| ${PERIODIC})`, 'iu');
const RATE_BEFORE = new RegExp(
  String.raw`${PERIODIC} (?:\p{L}+ )?(?:fee|rate|cost|price|rent|salary|payment|charge)s?(?: (?:is|was|of)|:) (?:\S{1,3} ?)?$`,
  'iu',
);

function reshape({ unit: base, per }: Measure, shape = ''): Measure {
  const [factor = 1] = base?.factors ?? [];
  if (base?.family === 'time' && /^[bwc]/i.test(shape))
    return { unit: { ...base, variants: [/^c/i.test(shape) ? 'calendar' : 'business'] } };
  if (base?.family === 'power' && /hour/.test(shape)) return { unit: unit('energy', factor) };
  if (base?.family !== 'length' || !shape) return { unit: base, per };
  return { unit: /^[s²]/i.test(shape) ? unit('area', factor ** 2) : unit('volume', 1e3 * factor ** 3) };
}

/** The unit that a text starts with, and its length. */
export function readUnit(text: string): { measures: Measure[]; length: number } {
  const [lead = '', shape] = LEAD_IN.exec(text) ?? [];
  const rest = text.slice(lead.length);
  const [named, name] = LEADING_CURRENCY.exec(rest) ?? [];
  // In "5 $10 bills", the sign is the next number's.
  if (named && name && !/^ ?\d/.test(rest.slice(named.length)))
    return { measures: [{ unit: currency(name) }], length: lead.length + named.length };
  const [word = '', raised = ''] = WORD.exec(rest) ?? [];
  const measures = findUnit(word.replace(raised, '').replace(' ', '')).map((measure) =>
    reshape(measure, shape ?? raised),
  );
  return { measures, length: measures.length && lead.length + word.length };
}

/** The unit of "per month", "/kg" or "annually" at the start of a text, or of "an annual fee of" before it. */
export function readRate(text: string, before = ''): Unit | undefined {
  const [, first = '', second = '', adverb = RATE_BEFORE.exec(before)?.[1] ?? ''] = RATE.exec(text) ?? [];
  const period = adverb
    .toLowerCase()
    .replace(/ly$/, '')
    .replace('dai', 'day')
    .replace(/annual|p\.a\./, 'year');
  return [first, second, period].flatMap(findUnit)[0]?.unit;
}

/** The currency that a text ends with, and the text before it. A name such as "euros" follows its number. */
export function splitCurrency(text: string): { lead: string; money?: Unit } {
  const [found = '', name] = TRAILING_CURRENCY.exec(text.slice(-8)) ?? [];
  if (!name || /^[\p{sc=Han}\p{sc=Hang}\p{sc=Kana}]|^\p{L}{4}|^yen/iu.test(name)) return { lead: text };
  return { lead: text.slice(0, -found.length), money: currency(name) };
}

/** The currency that a heading names apart from any amount: the most exact, as in "$ (CAD)", or else any of them. */
export function findCurrency(text: string): Unit | undefined {
  const named = [...text.matchAll(ANY_CURRENCY)]
    .filter(({ index, 0: found }) => !/^ ?(?!000)\d/.test(text.slice(index + found.length)))
    .map(([, name = '']) => currency(name).variants ?? []);
  const exact = named.filter((codes) => codes.length === 1);
  return named[0] && unit('money', 1, [...new Set((exact.length ? exact : named).flat())]);
}

/** Whether two units can be the same thing, in other sizes. One that is not stated agrees with any. */
export function unitsAgree(one: Unit | undefined, other: Unit | undefined): boolean {
  if (!one || !other) return true;
  const shared = !one.variants || !other.variants || one.variants.some((variant) => other.variants?.includes(variant));
  return one.family === other.family && shared;
}
