import { setImmediate } from 'node:timers/promises';
import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { type Computed, CUT } from '../../schema/tool-output.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { defineTool, toolOutput } from '../define.js';
import { CONSTANTS, FUNCTIONS, OPERATORS } from './functions.js';
import { format, fromDecimal, negate, type Rational, ratio, scientific } from './rational.js';

const strictParser = parser.configure({ strict: true });
const PUNCTUATION = new Set(['(', ')', '[', ']', ',']);
const LISTS = new Set(['ArrayExpression', 'TupleExpression']);
const TYPESET_SIGNS: Record<string, string> = { '×': '*', '÷': '/', '−': '-', π: 'pi' };

function partsOf(node: SyntaxNode): SyntaxNode[] {
  const parts: SyntaxNode[] = [];
  for (let part = node.firstChild; part; part = part.nextSibling) if (!PUNCTUATION.has(part.name)) parts.push(part);
  return parts;
}

function parse(source: string): SyntaxNode {
  let statements: SyntaxNode[] = [];
  try {
    statements = partsOf(strictParser.parse(source).topNode);
  } catch {
    // The parser's message holds only an offset, so the one below serves better.
  }
  const [statement] = statements;
  const [expression, ...extra] = statement?.name === 'ExpressionStatement' ? partsOf(statement) : [];
  if (expression && extra.length === 0 && statements.length === 1) return expression;
  throw new ToolError(
    'That is not one arithmetic expression. Write it as in Python, such as (1200 * 0.15) ** 2, with no units, variables or thousands separators. To add hundreds of numbers, use sum([1, 2, 3]).',
  );
}

/** Walks the syntax tree and refuses whatever is not arithmetic. Nothing is ever run as code. */
class Evaluation {
  readonly #source: string;
  readonly #signal: AbortSignal;
  readonly #inputs: Set<string>;

  constructor(source: string, signal: AbortSignal, inputs: Set<string>) {
    this.#inputs = inputs;
    this.#source = source;
    this.#signal = signal;
  }

  async valueAt(node: SyntaxNode): Promise<Rational> {
    const [first, second, third] = partsOf(node);
    if (node.name === 'Number') return this.#number(node);
    if (node.name === 'ParenthesizedExpression' && first && !second) return this.valueAt(first);
    if (node.name === 'CallExpression' && first && second) return this.#call(first, second);
    if (node.name === 'BinaryExpression' && first && second && third) return this.#binary(first, second, third);
    if (node.name === 'UnaryExpression' && first && second) {
      if (this.#text(first) === '-') return negate(await this.valueAt(second));
      if (this.#text(first) === '+') return this.valueAt(second);
    }
    return CONSTANTS.get(this.#name(node).toLowerCase()) ?? this.#refuse(node, 'Use numbers, pi, e and operators');
  }

  #number(node: SyntaxNode): Rational {
    const literal = this.#text(node).replaceAll('_', '');
    this.#inputs.add(/^0[box]./i.test(literal) ? `${BigInt(literal)}` : literal);
    if (/^0[box]./i.test(literal)) return ratio(BigInt(literal));
    // In `max(1,050)` the comma was meant as a thousands separator.
    if (/^0(\d+|[box])$|j$/i.test(literal))
      this.#refuse(node, 'Use real numbers, with no leading zero or thousands separator');
    return fromDecimal(literal);
  }

  async #binary(left: SyntaxNode, sign: SyntaxNode, right: SyntaxNode): Promise<Rational> {
    const operator =
      OPERATORS.get(this.#text(sign)) ?? this.#refuse(sign, 'The operators are + - * / // % and, for a power, **');
    const [a, b] = [await this.valueAt(left), await this.valueAt(right)];
    await this.#giveWay();
    return operator(a, b);
  }

  async #call(callee: SyntaxNode, argumentList: SyntaxNode): Promise<Rational> {
    const name = this.#name(callee);
    const { arity, apply } =
      FUNCTIONS.get(name) ?? this.#refuse(callee, `The functions are ${[...FUNCTIONS.keys()].join(', ')}`);
    const [fewest, most] = arity;
    const takesList = most === Number.POSITIVE_INFINITY;
    const nodes = partsOf(argumentList).flatMap((part) => (takesList && LISTS.has(part.name) ? partsOf(part) : part));
    if (nodes.length < fewest || nodes.length > most) {
      const expected = takesList ? `${fewest} or more` : [...new Set(arity)].join(' or ');
      throw new ToolError(`${name} was given ${nodes.length} arguments and takes ${expected}.`);
    }
    const args: Rational[] = [];
    for (const [index, node] of nodes.entries()) {
      // The number of digits to round to does not flow into the result.
      const evaluation = name === 'round' && index > 0 ? new Evaluation(this.#source, this.#signal, new Set()) : this;
      args.push(await evaluation.valueAt(node));
    }
    await this.#giveWay();
    return apply(...args);
  }

  /** One operation on huge numbers takes milliseconds, but an expression can hold hundreds. */
  async #giveWay(): Promise<void> {
    await setImmediate();
    this.#signal.throwIfAborted();
  }

  #text(node: SyntaxNode): string {
    return this.#source.slice(node.from, node.to);
  }

  #name(node: SyntaxNode): string {
    return this.#text(node).replace(/^math\./i, '');
  }

  #refuse(node: SyntaxNode, advice: string): never {
    throw new ToolError(`"${oneLine(this.#text(node), 40)}" is not supported. ${advice}.`);
  }
}

/** The numbers that flow into the result are added to `inputs`. */
async function evaluate(expression: string, signal: AbortSignal, inputs = new Set<string>()): Promise<Rational> {
  const source = expression
    .replace(/#.*/g, '')
    .replace(/[×÷−π]/g, (sign) => TYPESET_SIGNS[sign] ?? sign)
    .replace(/(?<=\d)\.(?!\d)/g, '.0') // The parser does not know `2.`, which Python does.
    .replace(/\s+/g, ' ')
    .trim();
  return new Evaluation(source, signal, inputs).valueAt(parse(source));
}

export const calculateTool = defineTool({
  name: 'calculate',
  readsPrivate: false,
  description:
    'Evaluate arithmetic in Python syntax: + - * / // % ** and functions such as sqrt, log, round and sum. ' +
    'Integers and decimals are exact. Call it instead of working a number out yourself.',
  schema: z.object({ expression: z.string().trim().min(1).max(4000) }),
  async run({ expression }, { signal, maxChars }) {
    const inputs = new Set<string>();
    const value = await evaluate(expression, signal, inputs);
    const text = format(value);
    const origin: Computed = { kind: 'computed', tool: 'calculate', asked: expression, inputs: [...inputs] };
    if (text.length < maxChars) return toolOutput({ text, origin });
    const digits = plural(text.replace('-', '').length, 'digit');
    const note = `The result has ${digits}. Use // and % to get any of them.`;
    return toolOutput({ text: `${scientific(value)} ${CUT}`, note, origin });
  },
});
