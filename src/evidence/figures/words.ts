// The words around a number that decide its value. English in full; other languages for their scales and small numbers.

export function table<Value>(entries: [words: string, value: Value][]): Map<string, Value> {
  return new Map(entries.flatMap(([words, value]) => words.split(' ').map((word) => [word, value] as const)));
}

const counted = (words: string, first: number, step = 1) =>
  words.split(' ').map((word, index): [string, number] => [word, first + index * step]);

export const CARDINALS = table([
  ...counted('zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen', 0),
  ...counted('sixteen seventeen eighteen nineteen', 16),
  ...counted('twenty thirty forty fifty sixty seventy eighty ninety', 20, 10),
]);

/** Words that can stand for a number in evidence, but are too often something else to count as a figure. */
export const NUMBER_LIKE = table([
  ...counted('first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth', 1),
  ...counted('zwei drei vier fünf sechs sieben acht neun zehn elf zwölf', 2),
  ...counted('deux trois quatre cinq six sept huit neuf dix onze douze', 2),
  ...counted('dos tres cuatro cinco seis siete ocho nueve diez once doce', 2),
  ['once single', 1],
  ['twice double doubled both pair', 2],
  ['triple tripled', 3],
  ['quadrupled', 4],
]);
/** These are checked against each other. */
export const MULTIPLE = /^(?:halved|doubled|tripled|quadrupled)$/i;

export const FRACTIONS = table([
  ['half halved ½', 1 / 2],
  ['third thirds ⅓', 1 / 3],
  ['quarter quarters ¼', 1 / 4],
  ['fifth fifths', 1 / 5],
  ['tenth tenths', 1 / 10],
  ['⅔', 2 / 3],
  ['¾', 3 / 4],
]);

export const MONTHS = table([
  ...counted('January February March April May June July August September October November December', 1),
  ...counted('Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec', 1),
  ...counted('Januar Februar März April Mai Juni Juli August Sept Oktober November Dezember', 1),
  ...counted('janvier février mars avril mai juin juillet août septembre octobre novembre décembre', 1),
  ...counted('enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre', 1),
]);

/** In lower case. */
export const SCALES = table([
  ['dozen', 12],
  ['hundred 百 백', 1e2],
  ['thousand thousands tausend tsd mille mila mil milliers тыс тысяч 千 천', 1e3],
  ['万 萬 만', 1e4],
  ['lakh lakhs', 1e5],
  ['million millions mn mln mio millionen millón millones milione milioni milhão milhões miljoen miljoner', 1e6],
  ['млн миллион миллиона миллионов 百万 백만', 1e6],
  ['crore crores 千万 천만', 1e7],
  ['億 亿 억', 1e8],
  ['billion billions bn bln mrd milliard milliards milliarde milliarden miliardi miljard bilhão bilhões млрд', 1e9],
  ['trillion trillions tn trn billionen billones трлн 兆 万亿 조', 1e12],
]);

/** A scale after a currency sign. Without one, `5 m` may be metres and `512B` bytes. */
export const SCALE_LETTERS = table([
  ['k K', 1e3],
  ['m M MM', 1e6],
  ['b B', 1e9],
  ['T', 1e12],
]);

export const POINTS =
  /^(?:(?:%|per ?cent(?:age)?)[ -]?(?:points?|pts?)|pp|p\.p\.|ppts?|prozentpunkten?|points? de pourcentage|puntos porcentuales)(?![a-z])/i;

export const PERCENT =
  /^(?:[%％٪]|(?:per ?cent(?:age|o)?|pct|prozent|pour ?cent|por ?ciento|por cento|процент\p{L}{0,2}|퍼센트|パーセント)(?![a-z]))/iu;

/** A number after one of these names a place, and claims nothing. */
export const PLACE =
  /(?:\b(lines?|pages?|pp?|slides?|sheets?|rows?|columns?|tables?|fig(?:ure)?s?|sections?|clauses?|articles?|chapters?|paragraphs?|steps?|parts?|items?|options?|phases?|notes?|footnotes?|appendix|finding|reason|question)\.?|(§)) ?(?:\d{1,5}(?:\.\d{1,3}){0,3}(?:\(\w{1,4}\)){0,2}(?:,? (?:and|or|to|through) | ?[-–,] ?)){0,6}$/i;

export const FUNCTION_WORD = /^(?:of|in|on|at|to|for|and|or|with|by|from|the|an?|is|was|are|were|vs|versus|as|when)$/;

/** Signs that a text writes 1.234 for 1234: a number that can be read no other way, or the words of such a language. */
export const DECIMAL_COMMA =
  /(?<![\d,.[(])\d+,(?:\d{1,2}|\d{4,})(?![\d,\])])|\d\.\d{3}[.,]\d|(?<![\d.,])0,\d|\d ?€|\p{sc=Cyrl}|(?<!\p{L})(?:der|das|und|ist|von|mit|auf|für|wurden?|les|des|une|est|sont|dans|los|las|del|una|que|fue|della|sono|het|een|och|são|não)(?!\p{L})/iu;
