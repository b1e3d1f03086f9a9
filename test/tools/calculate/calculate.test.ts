import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { folderWith, toolError, toolsAt } from '../support.js';

const { calculate } = toolsAt(folderWith({}));
const resultOf = async (expression) => (await calculate({ expression })).text;

test.each([
  ['(18 * 7) + 12', '138'],
  ['2**100 + 1', '1267650600228229401496703205377'],
  ['(10**30 + 10) / 10', '100000000000000000000000000001'],
  ['-2**2', '-4'],
  ['2**3**2', '512'],
  ['2**-1', '0.5'],
  ['0**0', '1'],
  ['(-1)**(10**400 + 1)', '-1'],
  ['-7 // 2', '-4'],
  ['7 % -3', '-2'],
  ['7.5 % 2', '1.5'],
  ['0.1 + 0.2', '0.3'],
  ['12345678901234567.89 + 0.01', '12345678901234567.9'],
  ['1/3', '0.3333333333333333'],
  ['1/3 * 3', '1'],
  ['1e-30 / 4', '2.5e-31'],
  ['6.626e-34 * 1e-300 * 1e-20', '6.626e-354'],
  ['1_000 + 0xff + 0b11 + .5e1 + 2.', '1265'],
  ['sqrt(16) + math.sqrt(16)', '8'],
  ['sqrt(2)', '1.4142135623730951'],
  ['sqrt((10**40 + 1)**2)', '10000000000000000000000000000000000000001'],
  ['sqrt(2) * 10**18', '1.4142135623730952e+18'],
  ['round(2.5) + round(-3.5)', '-2'],
  ['round(2.675, 2)', '2.68'],
  ['round(1250, -2)', '1200'],
  ['round(1000 * (1 + 0.05/365)**(365*30), 2)', '4481.23'],
  ['int(-2.7) + ceil(2.1) + floor(-0.5) + abs(-4)', '4'],
  ['sum([1, 2, 3.5]) + max(1, 9) - min((4, 2))', '13.5'],
  ['factorial(20)', '2432902008176640000'],
  ['comb(52, 5) + perm(5, 2) + gcd(12, 18)', '2598986'],
  ['log(e) + log2(1024) + log10(10**5000) + log(1000, 10)', '5014'],
  ['cos(math.pi)', '-1'],
  ['6 × 7 − 4 ÷ 2\n + 1 # total', '41'],
])('%s is %s', async (expression, expected) => {
  expect(await resultOf(expression)).toBe(expected);
});

test.each([
  ['9**9**9', /more than 10000 digits/],
  ['10**9999 * 10', /more than 10000 digits/],
  ['1e999999999', /more than 10000 digits/],
  ['factorial(10**9)', /more than 10000 digits/],
  ['comb(10**9, 10**8)', /more than 10000 digits/],
  ['exp(1000)', /range of floating point/],
  ['exp(-1000)', /range of floating point/],
  ['0.5**100000', /range of floating point/],
  ['1 / 0', /Division by zero/],
  ['1 % 0', /Division by zero/],
  ['sqrt(-1)', /not a real number/],
  ['(-8)**0.5', /not a real number/],
  ['log(0)', /positive/],
  ['2^10', /for a power, \*\*/],
  ['1,000 + 1', /thousands separator/],
  ['max(1,050)', /thousands separator/],
  ['2 +', /not one arithmetic expression/],
  ['1; 2', /not one arithmetic expression/],
  ['x = 2', /not one arithmetic expression/],
  [`${'('.repeat(1900)}1`, /not one arithmetic expression/],
  ['0x_', /not supported/],
  ['sqrt(1, 2)', /takes 1/],
  ['constructor(1)', /The functions are sqrt/],
  ['__import__("os").getcwd()', /not supported/],
  ['"a" * 3', /not supported/],
])('case %# is refused', async (expression, reason) => {
  await expect(calculate({ expression })).rejects.toMatchObject(toolError(reason));
});

test('a sum too long to parse is refused with a way that works', async () => {
  const ones = Array(1500).fill('1');
  await expect(resultOf(ones.join('+'))).rejects.toMatchObject(toolError(/use sum/));
  expect(await resultOf(`sum([${ones}])`)).toBe('1500');
});

test('a result longer than the room is given by its leading digits and its length', async () => {
  expect(await calculate({ expression: '2**1000' }, { maxChars: 200 })).toMatchObject({
    text: '1.071508607186267320948425e+301 […]',
    origin: { kind: 'computed', tool: 'calculate', asked: '2**1000', inputs: ['2', '1000'] },
    note: expect.stringContaining('302 digits'),
  });
});

test('division of big integers loses nothing', async () => {
  await fc.assert(
    fc.asyncProperty(fc.bigInt(), fc.bigInt().filter(Boolean), async (a, b) => {
      const [quotient, remainder] = [BigInt(await resultOf(`${a} // ${b}`)), BigInt(await resultOf(`${a} % ${b}`))];
      expect(quotient * b + remainder).toBe(a);
      expect(b > 0n ? remainder >= 0n && remainder < b : remainder <= 0n && remainder > b).toBe(true);
    }),
    { seed: 1 },
  );
});
