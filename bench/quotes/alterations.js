// Ways to falsify a quote or a figure, and to respell a figure honestly. None of them uses the checker.

const WORD = /[\p{L}\p{M}\p{N}]+(?:[.,]\d+)*/gu;

/** A text's words with a space on each side, so that `includes` finds whole runs only. */
export const wordsOf = (text) => ` ${text.normalize('NFKC').toLowerCase().match(WORD)?.join(' ')} `;

const nextDigit = (digit) => String((Number(digit) + 3) % 10);

/** Each gives a sentence unchanged where it does not apply. */
export function falsify(sentence, other, dice) {
  const words = sentence.split(' ');
  const at = dice.between(1, words.length - 3);
  return [
    sentence.replace(/\d/, nextDigit),
    sentence.replace(/(\d)[.,](\d)/, '$1$2'),
    sentence.replace(/^\p{sc=Latn}(?=\p{Ll}{2})/u, ''),
    sentence.replace(/(?<=\p{sc=Latn}{2}|\d)[\p{sc=Latn}\d]\.$/u, ''),
    sentence.replace(/ not /, ' '),
    words.toSpliced(at, 1).join(' '),
    words.toSpliced(at, 0, 'not').join(' '),
    words.toSpliced(at, 2, words[at + 1], words[at]).join(' '),
    sentence.replace(/(\p{sc=Latn}{3}) (\p{sc=Latn}{3})/u, '$1$2'),
    [...words.slice(0, 3), ...other.split(' ').slice(-3)].join(' '),
  ];
}

/** Signs are not words, so `wordsOf` cannot tell these from the truth. */
export const falsifySigns = (sentence) => [
  sentence.replace(/(?<=\p{L} )(?=\d)/u, '-'),
  sentence.replace(/(?<= )[-−](?=\d)/, ''),
];

const NUMBER =
  /(?<=[ (])(?<!\d )([$€£]?)([1-9]\d{0,2}(?:,\d{3})+|\d+)(\.\d+)?( ?%| million| billion)?(?=[ ),;]|\.?$)(?!,\d| \d| ?percent| per cent| thousand| bn)/g;
const SCALES = { ' million': 1e6, ' billion': 1e9 };

export function numbersIn(sentence) {
  return [...sentence.matchAll(NUMBER)].map(
    ({ index, 0: text, 1: currency, 2: whole, 3: decimals = '', 4: suffix = '' }) => ({
      ...{ index, text, currency, suffix, digits: whole + decimals },
      value: Number(whole.replaceAll(',', '') + decimals),
      places: Math.max(0, decimals.length - 1),
    }),
  );
}

const grouped = (value) => value.toLocaleString('en-US', { maximumFractionDigits: 10 });

export function respell({ text, currency, suffix, value, places, digits }) {
  const isYear = /^(?:1[5-9]|20)\d\d$/.test(digits);
  const rounded = Math.round(value * 10 ** (places - 1)) / 10 ** (places - 1);
  return [
    text,
    places > 1 && rounded > 0 && `${currency}${rounded.toFixed(places - 1)}${suffix}`,
    value >= 1000 && !isYear && `${currency}${grouped(Number(value.toPrecision(2)))}${suffix}`,
    value >= 1000 && !isYear && `${currency}${value}${suffix}`,
    value >= 1e5 && !suffix && `${currency}${Number((value / 1e6).toPrecision(2))} million`,
    SCALES[suffix] && `${currency}${grouped(Math.round(value * SCALES[suffix]))}`,
    suffix.includes('%') && `${digits} percent`,
    suffix.includes('%') && value < 100 && (value / 100).toFixed(places + 2),
    !suffix && !currency && value > 0 && value < 1 && places > 1 && `${(value * 100).toFixed(places - 2)}%`,
  ].filter(Boolean);
}

/** Changes of digits, sign and scale, less those that give another of the sentence's numbers or a rounding of one. */
export function misstate({ currency, suffix, digits, value, places }, sentence) {
  const present = (sentence.match(/\d[\d,]*(?:\.\d+)?/g) ?? []).map((number) => Number(number.replaceAll(',', '')));
  const isPresent = (changed) => {
    const step = 10 ** -(changed.split('.')[1]?.length ?? -/0*$/.exec(changed.replaceAll(',', ''))[0].length);
    return present.some((number) => Math.abs(number - Number(changed.replaceAll(',', ''))) <= step / 2);
  };
  const changes = [
    digits.replace(/\d/, nextDigit),
    digits.replace(/\d$/, nextDigit),
    digits.replace(/(\d)(\d)$/, '$2$1'),
    (value * 10).toFixed(Math.max(0, places - 1)),
  ];
  const others = [
    `-${currency}${digits}${suffix}`,
    `${currency}${digits}${suffix === ' million' ? ' billion' : ' million'}`,
  ];
  return [
    ...changes.filter((changed) => !isPresent(changed)).map((changed) => `${currency}${changed}${suffix}`),
    ...(value === 0 ? [] : others),
  ];
}
