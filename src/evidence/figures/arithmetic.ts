// Which numbers of an expression or a query need a source, and which are ordinary constants where they stand.
// Constants only scale or adjust a value: a term that is made of nothing else could be any number at all.

/** A number that needs a source. */
export interface Operand {
  /** A source for one of them will do, as in `12 * 100`. */
  anyOf: string[];
  /** How often a source must give it: `41 + 41` adds two things. */
  times: number;
  /** It is one end of a difference, so it may be a day, a page or an item's number. */
  isEnd?: boolean;
}

export interface Arithmetic {
  operands: Operand[];
  /** What the query puts in its result as it was typed: whole values, and the names that it gives to columns. */
  typed: string[];
}

/** A literal, a bracket or call with its arguments, or else a column. */
interface Factor {
  sign: string;
  literal?: string;
  name?: string;
  list?: Sum[];
}
interface Term {
  isSubtracted: boolean;
  factors: Factor[];
}
interface Sum {
  terms: Term[];
  after: string;
  before?: string;
}

const TOKEN =
  /--.*|#.*|\/\*[\s\S]*?\*\/|::\w+|'(?:[^']|'')*'|"[^"]*"|0[box][\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:e[-+]?\d+)?|[\p{L}_][\p{L}\d_.]*|\*\*|\/\/|\S/giu;
const KEYWORD =
  /^(?:select|distinct|from|join|on|where|by|having|case|when|then|else|and|or|in|between|limit|offset|values|union|all)$/;
const TEST = /^(?:[=<>!]|between|in|limit|offset)$/;
const SIGNS: Record<string, string> = { '×': '*', '÷': '/', '−': '-', '^': '**', '//': '/', '%': '/' };
const FACTORS = new Set([
  0.001,
  0.01,
  0.1,
  0.5,
  2,
  3,
  4,
  7,
  8,
  10,
  12,
  24,
  30,
  52,
  60,
  100,
  360,
  365,
  365.25,
  366,
  1000,
  1024,
  1440,
  3600,
  86_400,
  1e4,
  1e5,
  1e6,
  1e9,
  1e12,
  2 ** 20,
  2 ** 30,
]);
/** Between metric and imperial units, either way round, and π. */
const CONVERSIONS = [1.609344, 2.54, 0.3048, 0.45359237, 28.349523, 3.785412, 0.40468564, 0.09290304, Math.PI].flatMap(
  (factor) => [factor, 1 / factor],
);
const MAX_CONSTANTS_IN_TERM = 4;
const MAX_EXPONENT = 100;
const MAX_DEPTH = 100;

/** The size of a number as it is typed. NaN for a text. */
export const sizeOf = (literal: string) => (/\d/.test(literal) ? Math.abs(Number(literal.replaceAll('_', ''))) : NaN);

/** Whether a literal is a value cut short, with enough digits left to tell. */
export function isRounding(literal: string, value: number, fewestDigits: number): boolean {
  const digits = literal.replace(/^[-0.]+|[._]/g, '');
  const places = literal.split('.')[1]?.length ?? -(digits.length - digits.replace(/0+$/, '').length);
  return digits.length + Math.min(0, places) >= fewestDigits && Math.abs(sizeOf(literal) - value) < 10 ** -places;
}

/** Reads sums of products, and passes over whatever else a query holds. */
function parse(tokens: string[], aliases: string[], depth = 0): Sum[] {
  const sums: Sum[] = [];
  let sum: Sum | undefined;
  let [sign, after] = ['', ''];
  for (let token = tokens.pop(); token !== undefined && !/^[)\]]$/.test(token); token = tokens.pop()) {
    const word = SIGNS[token] ?? token.toLowerCase();
    if (/^(?:--|#|\/\*|::)/.test(word)) continue;
    const isOperand = /^[\p{L}\d_'"([]|^\.\d/u.test(word) && !KEYWORD.test(word);
    if (/^(?:[-+/*]|\*\*)$/.test(word)) sign ||= word;
    else if (sum && !sign && isOperand && word !== 'end' && /^[\p{L}_"']/u.test(word) && tokens.at(-1) !== '(') {
      aliases.push(((word === 'as' && tokens.pop()) || token).replace(/^["']|["']$/g, ''));
    } else if (isOperand) {
      const isCall = /^[([]$/.test(word) || (tokens.at(-1) === '(' && tokens.pop());
      const text = token.replace(/^'|'$/g, '');
      const factor: Factor = Number.isNaN(sizeOf(text)) ? { sign, name: word } : { sign, literal: text };
      if (isCall && depth < MAX_DEPTH) factor.list = parse(tokens, aliases, depth + 1);
      if (!sum || !sign) sums.push({ terms: [], after });
      sum = sums.at(-1) as Sum;
      const term = /^[*/]/.test(sign) && sum.terms.at(-1);
      if (term) term.factors.push(...flatten(factor));
      else sum.terms.push({ isSubtracted: sign === '-', factors: flatten(factor) });
      sign = '';
    } else {
      if (sum) sum.before = word;
      [sum, sign, after] = [undefined, '', word];
    }
  }
  return sums;
}

/** Brackets around a product, a cast and a rounding change nothing here. */
function flatten(factor: Factor): Factor[] {
  const { name = '', list = [], sign } = factor;
  const [first, second] = list;
  if (/^(?:math\.)?(?:pow|power|log)$/.test(name) && first && second)
    return [...flatten({ sign, name: '(', list: [first] }), ...flatten({ sign: '**', name: '(', list: [second] })];
  const kept = name === 'round' ? list.slice(0, 1) : list;
  const [term, ...others] = kept.flatMap(({ terms }) => terms);
  if (!term || others.length > 0 || !/^(?:[([]|cast|round)$/.test(name))
    return [factor.list ? { ...factor, list: kept } : factor];
  return term.factors.map((inner, index) => (index === 0 || sign === '**' ? { ...inner, sign } : inner));
}

const lone = ({ factors: [first, ...others] }: Term) => (others.length ? undefined : first?.literal);

function isConstant({ literal = '', sign }: Factor, { factors }: Term): boolean {
  const size = sizeOf(literal);
  // An average divides by the number of things that it adds.
  const count = ({ list = [] }: Factor): number => {
    const terms = list.flatMap((sum) => sum.terms);
    return terms.length === 1 ? count(terms[0]?.factors[0] as Factor) : terms.length;
  };
  if (sign === '**') return size <= MAX_EXPONENT;
  if (sign === '/' && size > 1 && factors.some((factor) => count(factor) === size)) return true;
  return (
    size === 1 ||
    FACTORS.has(size) ||
    CONVERSIONS.some((factor) => literal.includes('.') && isRounding(literal, factor, 2))
  );
}

/** `19 - 10 + 1`, `b / a - 1`, `(1 + r) ** n` and `100 - p` adjust a value. `8641 + 1` makes another. */
function isAdjustment(term: Term, { terms }: Sum, isInProduct: boolean): boolean {
  const size = sizeOf(lone(term) ?? '');
  const others = terms.filter((other) => other !== term);
  const isRatio = ({ factors }: Term) =>
    factors.some(({ sign, literal = '' }) => /\/|\*\*/.test(sign) || sizeOf(literal) % 1 > 0);
  const isTaken = others.some(({ isSubtracted }) => isSubtracted);
  if (size === 100) return others.length === 1 && (isTaken || (term.isSubtracted && others.some(isRatio)));
  return size === 1 && others.length > 0 && (isInProduct || isTaken || others.some(isRatio));
}

/** `inputs` are the literals that can flow into the result. One that this cannot place needs a source. */
export function readArithmetic(asked: string, inputs: string[], hasTables: boolean): Arithmetic {
  const flowing = new Set(inputs.map(sizeOf));
  const placed = new Set<number>();
  const operands: Operand[] = [];
  const typed = inputs.filter((input) => Number.isNaN(sizeOf(input)));
  const flows = ({ literal = '' }: Factor) => literal !== '' && flowing.has(sizeOf(literal));

  const need = (literals: string[], isEnd = false) => {
    for (const literal of new Set(literals))
      operands.push({ anyOf: [literal], times: literals.filter((other) => other === literal).length, isEnd });
  };
  const visitTerm = (term: Term) => {
    const literals = term.factors.filter(flows);
    const constants = literals.filter((factor) => isConstant(factor, term)).slice(0, MAX_CONSTANTS_IN_TERM);
    const others = literals.filter((factor) => !constants.includes(factor));
    for (const { literal = '' } of others) {
      const signs = new Set(others.filter((other) => other.literal === literal).map(({ sign }) => sign === '/'));
      operands.push({ anyOf: [literal], times: signs.size });
    }
    const hasValue = term.factors.some(({ list, name }) => list ?? (name && hasTables));
    if (constants.length > 0 && !others.length && !hasValue)
      operands.push({ anyOf: constants.map(({ literal = '' }) => literal), times: 1 });
    for (const { list } of term.factors) if (list) visit(list, term.factors.length > 1);
  };
  const visit = (list: Sum[], isInProduct: boolean, isOutermost = false) => {
    const listed: string[] = [];
    for (const sum of list.filter(({ after, before = '' }) => !TEST.test(after) && !TEST.test(before))) {
      for (const { literal } of sum.terms.flatMap(({ factors }) => factors)) if (literal) placed.add(sizeOf(literal));
      const adjustment = sum.terms.find((term) => isAdjustment(term, sum, isInProduct));
      const added: string[] = [];
      for (const term of sum.terms.filter((each) => each !== adjustment)) {
        const literal = lone(term);
        if (literal === undefined) visitTerm(term);
        else if (!flows({ literal, sign: '' })) continue;
        else if (sum.terms.length > 1) added.push(...(sizeOf(literal) === 0 ? [] : [literal]));
        else {
          // A query counts with 1 and 0, and fills a gap with 0.
          const isFlag = sizeOf(literal) === 0 || (hasTables && sizeOf(literal) === 1);
          if (isFlag ? isOutermost && !/then|else/.test(sum.after) : hasTables) typed.push(literal);
          if (!isFlag) listed.push(literal);
        }
      }
      need(
        added,
        sum.terms.some(({ isSubtracted }) => isSubtracted),
      );
    }
    if (hasTables) for (const literal of listed) need([literal]);
    else need(listed);
  };

  const tokens = (asked.match(TOKEN) ?? []).reverse();
  while (tokens.length > 0) visit(parse(tokens, typed), false, true);
  need(inputs.filter((input) => sizeOf(input) > 1 && !placed.has(sizeOf(input))));
  return { operands, typed };
}
