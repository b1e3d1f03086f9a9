import { ToolError } from '../../schema/errors.js';

const MAX_DIGITS = 10_000;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);
/** Reducing a fraction takes quadratic time, so one with a longer denominator is rounded instead. */
const MAX_DENOMINATOR = 10n ** 400n;
const SIGNIFICANT_DIGITS = 25;

/** `n / d` in lowest terms, with `d` positive. */
export interface Rational {
  n: bigint;
  d: bigint;
  /** False once floating point had a part in it, so that its digits are not all shown as if they were known. */
  exact: boolean;
}

function tooLarge(): ToolError {
  return new ToolError(`A number would have more than ${MAX_DIGITS} digits. Work with its logarithm instead.`);
}

export function magnitude(n: bigint): bigint {
  return n < 0n ? -n : n;
}

export function gcd(first: bigint, second: bigint): bigint {
  let [a, b] = [magnitude(first), magnitude(second)];
  while (b !== 0n) [a, b] = [b, a % b];
  return a;
}

export function ratio(n: bigint, d = 1n, exact = true): Rational {
  if (d === 0n) throw new ToolError('Division by zero.');
  if (d < 0n) return ratio(-n, -d, exact);
  if (d > MAX_DENOMINATOR && n % d !== 0n) return fromFloat(toFloat({ n, d, exact }));
  const common = gcd(n, d);
  if (magnitude(n / common) >= TOO_LARGE) throw tooLarge();
  return { n: n / common, d: d / common, exact };
}

export function fromDecimal(literal: string, exact = true): Rational {
  const [mantissa = '', exponent = '0'] = literal.toLowerCase().split('e');
  const [whole = '', decimals = ''] = mantissa.split('.');
  const shift = Number(exponent) - decimals.length;
  if (Math.abs(shift) > MAX_DIGITS) throw tooLarge();
  const scale = 10n ** BigInt(Math.abs(shift));
  const digits = BigInt(whole + decimals);
  return shift < 0 ? ratio(digits, scale, exact) : ratio(digits * scale, 1n, exact);
}

function outOfRange(): ToolError {
  return new ToolError('A number is infinite or outside the range of floating point (about 1e-308 to 1e308).');
}

export function fromFloat(value: number): Rational {
  if (Number.isNaN(value)) throw new ToolError('The result is not a real number.');
  if (!Number.isFinite(value)) throw outOfRange();
  return fromDecimal(String(value), false);
}

/** For a result that cannot be zero, so that a zero means it was too small to hold. */
export function fromNonZeroFloat(value: number): Rational {
  if (value === 0) throw outOfRange();
  return fromFloat(value);
}

/** The leading digits, cut and not rounded, as in `1.25e+400`. */
export function scientific({ n, d }: Rational): string {
  const shift = SIGNIFICANT_DIGITS + String(d).length;
  const digits = String((magnitude(n) * 10n ** BigInt(shift)) / d);
  const exponent = digits.length - 1 - shift;
  const mantissa = `${digits[0]}.${digits.slice(1, SIGNIFICANT_DIGITS)}`.replace(/\.?0*$/, '');
  return `${n < 0n ? '-' : ''}${mantissa}e${exponent < 0 ? '' : '+'}${exponent}`;
}

export function toFloat(value: Rational): number {
  const float = Number(scientific(value));
  if (!Number.isFinite(float) || (float === 0 && value.n !== 0n)) throw outOfRange();
  return float;
}

export function floor({ n, d }: Rational): bigint {
  return n / d - (n % d < 0n ? 1n : 0n);
}

export function add(a: Rational, b: Rational): Rational {
  return ratio(a.n * b.d + b.n * a.d, a.d * b.d, a.exact && b.exact);
}

export function negate(a: Rational): Rational {
  return { ...a, n: -a.n };
}

export function multiply(a: Rational, b: Rational): Rational {
  return ratio(a.n * b.n, a.d * b.d, a.exact && b.exact);
}

export function divide(a: Rational, b: Rational): Rational {
  return ratio(a.n * b.d, a.d * b.n, a.exact && b.exact);
}

/** Works beyond the range of floating point. */
export function log10(value: Rational): number {
  if (value.n <= 0n) throw new ToolError('A logarithm needs a positive number.');
  const text = scientific(value);
  const [mantissa, exponent] = text.split('e').map(Number) as [number, number];
  return Math.abs(exponent) < 300 ? Math.log10(Number(text)) : Math.log10(mantissa) + exponent;
}

export function power(base: Rational, exponent: Rational): Rational {
  if (exponent.n < 0n && base.n === 0n) throw new ToolError('Division by zero.');
  if (exponent.d === 1n) {
    const times = magnitude(exponent.n);
    const growth = Math.max(log10(ratio(magnitude(base.n) || 1n)), log10(ratio(base.d)));
    const exact = base.exact && exponent.exact;
    if (growth === 0) return ratio(times === 0n ? 1n : base.n ** (2n - (times % 2n)), 1n, exact);
    if (growth * Number(times) <= MAX_DIGITS) {
      const [n, d] = [base.n ** times, base.d ** times];
      return exponent.n < 0n ? ratio(d, n, exact) : ratio(n, d, exact);
    }
    if (base.d === 1n) throw tooLarge();
  }
  return base.n === 0n ? base : fromNonZeroFloat(toFloat(base) ** toFloat(exponent));
}

/** Every digit of an exact integer or a short exact decimal. Otherwise, as floating point would show it. */
export function format(value: Rational): string {
  const { n, d, exact } = value;
  if (exact && d === 1n) return String(n);
  const scale = 10n ** BigInt(SIGNIFICANT_DIGITS);
  if (exact && scale % d === 0n && magnitude(n) / d < scale ** 4n) {
    const decimals = String(((magnitude(n) % d) * scale) / d).padStart(SIGNIFICANT_DIGITS, '0');
    return `${n < 0n ? '-' : ''}${magnitude(n) / d}.${decimals.replace(/0+$/, '')}`;
  }
  const float = Number(scientific(value));
  if (n !== 0n && (!Number.isFinite(float) || float === 0)) return scientific(value);
  // Written out, a large rounded number would pass for an exact integer.
  return Math.abs(float) > Number.MAX_SAFE_INTEGER ? float.toExponential() : String(float);
}
