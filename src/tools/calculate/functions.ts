import { ToolError } from '../../schema/errors.js';
import {
  add,
  divide,
  floor,
  fromFloat,
  fromNonZeroFloat,
  gcd,
  log10,
  magnitude,
  multiply,
  negate,
  power,
  type Rational,
  ratio,
  toFloat,
} from './rational.js';

function subtract(a: Rational, b: Rational): Rational {
  return add(a, negate(b));
}

function roundDown(value: Rational): Rational {
  // A rounded number's whole part is known only while floating point can hold all its digits.
  return ratio(floor(value), 1n, value.exact || magnitude(floor(value)) <= Number.MAX_SAFE_INTEGER);
}

function integer(value: Rational): bigint {
  if (value.d !== 1n || value.n < 0n) throw new ToolError('factorial, comb, perm and gcd take whole numbers from 0.');
  return value.n;
}

/** A tie goes to the even neighbour, as in Python. */
function round(value: Rational, places = ratio(0n)): Rational {
  if (places.d !== 1n) throw new ToolError('round takes a whole number of places.');
  const scale = power(ratio(10n), places);
  const raised = add(multiply(value, scale), ratio(1n, 2n));
  const nearest = roundDown(raised);
  return divide(raised.d === 1n && nearest.n % 2n !== 0n ? subtract(nearest, ratio(1n)) : nearest, scale);
}

function wholeRoot(n: bigint): bigint {
  let root = 1n << BigInt(Math.ceil(n.toString(2).length / 2));
  while (root * root > n) root = (root + n / root) / 2n;
  return root;
}

function sqrt(value: Rational): Rational {
  if (value.n < 0n) throw new ToolError('The square root of a negative number is not a real number.');
  const [n, d] = [wholeRoot(value.n), wholeRoot(value.d)];
  return n * n === value.n && d * d === value.d ? ratio(n, d, value.exact) : fromFloat(Math.sqrt(toFloat(value)));
}

/** Logarithms of integers too large for floating point go by way of their digits. */
function logarithm(ofFloat: (x: number) => number): (value: Rational) => Rational {
  return (value) => {
    const digits = log10(value);
    return fromFloat(Math.abs(digits) < 300 ? ofFloat(toFloat(value)) : digits * ofFloat(10));
  };
}

/** The ways to pick `k` of `n`. The product passes the limit on digits long before the loop could take long. */
function picks(n: bigint, k: bigint, order: 'ordered' | 'unordered'): Rational {
  if (k > n) return ratio(0n);
  const factors = order === 'unordered' && n - k < k ? n - k : k;
  let ways = ratio(1n);
  for (let i = 0n; i < factors; i++) ways = ratio((ways.n * (n - i)) / (order === 'ordered' ? 1n : i + 1n));
  return ways;
}

export const OPERATORS = new Map<string, (a: Rational, b: Rational) => Rational>([
  ['+', add],
  ['-', subtract],
  ['*', multiply],
  ['/', divide],
  ['//', floorDivide],
  ['%', (a, b) => subtract(a, multiply(b, floorDivide(a, b)))],
  ['**', power],
]);

function floorDivide(a: Rational, b: Rational): Rational {
  // Not by way of `divide`, which may round.
  const sign = b.n < 0n ? -1n : 1n;
  if (b.n === 0n) throw new ToolError('Division by zero.');
  return roundDown({ n: sign * a.n * b.d, d: sign * a.d * b.n, exact: a.exact && b.exact });
}

export const CONSTANTS = new Map([
  ['pi', fromFloat(Math.PI)],
  ['e', fromFloat(Math.E)],
  ['tau', fromFloat(2 * Math.PI)],
]);

interface MathFunction {
  /** The fewest and the most arguments. */
  arity: [number, number];
  apply(...args: Rational[]): Rational;
}

const unary = (apply: MathFunction['apply']): MathFunction => ({ arity: [1, 1], apply });
const binary = (apply: MathFunction['apply']): MathFunction => ({ arity: [2, 2], apply });
const folding = (combine: (a: Rational, b: Rational) => Rational): MathFunction => ({
  arity: [1, Number.POSITIVE_INFINITY],
  apply: (...args) => args.reduce((a, b) => combine(a, b)),
});
const floating = (apply: (x: number) => number) => unary((x) => fromFloat(apply(toFloat(x))));
const isLess = (a: Rational, b: Rational) => a.n * b.d < b.n * a.d;
const roundUp = (x: Rational) => negate(roundDown(negate(x)));
const ln = logarithm(Math.log);

export const FUNCTIONS = new Map<string, MathFunction>([
  ['sqrt', unary(sqrt)],
  ['pow', binary(power)],
  ['abs', unary((x) => ({ ...x, n: magnitude(x.n) }))],
  ['round', { arity: [1, 2], apply: round }],
  ['floor', unary(roundDown)],
  ['ceil', unary(roundUp)],
  ['int', unary((x) => (x.n < 0n ? roundUp(x) : roundDown(x)))],
  ['min', folding((a, b) => (isLess(b, a) ? b : a))],
  ['max', folding((a, b) => (isLess(a, b) ? b : a))],
  ['sum', folding(add)],
  ['gcd', binary((a, b) => ratio(gcd(integer(a), integer(b))))],
  ['factorial', unary((n) => picks(integer(n), integer(n), 'ordered'))],
  ['perm', binary((n, k) => picks(integer(n), integer(k), 'ordered'))],
  ['comb', binary((n, k) => picks(integer(n), integer(k), 'unordered'))],
  ['log', { arity: [1, 2], apply: (x, base) => (base ? fromFloat(log10(x) / log10(base)) : ln(x)) }],
  ['ln', unary(ln)],
  ['log2', unary(logarithm(Math.log2))],
  ['log10', unary((x) => fromFloat(log10(x)))],
  ...(['cbrt', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'] as const).map(
    (name) => [name, floating(Math[name])] as const,
  ),
  ['exp', unary((x) => fromNonZeroFloat(Math.exp(toFloat(x))))],
  ['radians', floating((x) => (x * Math.PI) / 180)],
  ['degrees', floating((x) => (x * 180) / Math.PI)],
]);
