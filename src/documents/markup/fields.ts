// Word's fields. Most store what they show, after their instruction. A few show the instruction itself.
import { inFont, operand } from './runs.js';

const EQ_TOKEN = /((?:\\[a-z]{1,2}\s*(?:-?\d+|\\[^a-z])?\s*)+)\(|\\([^a-z])|./gisu;

function drawSwitch(name: string, parts: string[]): string {
  const [first = '', second, third = ''] = parts;
  const bracket = (side: string) => new RegExp(String.raw`\\${side}c\s*\\(.)`).exec(name)?.[1];
  switch (name[1]) {
    case 'f':
      return `${operand(first)}/${operand(second ?? '')}`;
    case 'r':
      return second === undefined
        ? `√${operand(first)}`
        : first
          ? `${operand(second)}^(1/${first})`
          : `√${operand(second)}`;
    case 's':
      return `${name.includes('\\do') ? '_' : '^'}${operand(parts.join(' '))}`;
    case 'i':
      return `${name.includes('\\su') ? '∑' : name.includes('\\pr') ? '∏' : '∫'}[${first}, ${second}] ${third}`;
    case 'b':
      return bracket('b') === '|' ? `|${first}|` : `(${parts.join(', ')})`;
    case 'o':
      // Of a word with its reading above or below it, the word, as in the other formats.
      return parts.filter((part) => !/^[\^_]/.test(part) || parts.length === 1).join('');
    default:
      return parts.join(', ');
  }
}

/** What an EQ field draws: a formula such as `\f(1,2)`, or a word with furigana. */
function equationText(source: string): string {
  // Where a comma is the decimal mark, a semicolon parts the arguments.
  const separator = /(?<!\\);/.test(source) ? ';' : ',';
  const open = [{ name: '', parts: [''] }];
  const add = (text: string) => open.at(-1)?.parts.push(open.at(-1)?.parts.pop() + text);
  const close = () => {
    const { name = '', parts = [] } = open.pop() ?? {};
    add(
      name
        ? drawSwitch(
            name,
            parts.map((part) => part.trim()),
          )
        : `(${parts.join(separator)})`,
    );
  };
  for (const [token, name, literal] of source.replace(/\\\*\s*("[^"]*"|[^\s\\]*)/g, '').matchAll(EQ_TOKEN)) {
    if (name || token === '(') open.push({ name: name?.toLowerCase() ?? '', parts: [''] });
    else if (open.length > 1 && token === ')') close();
    else if (open.length > 1 && token === separator) open.at(-1)?.parts.push('');
    else add(literal ?? token);
  }
  while (open.length > 1) close();
  return open[0]?.parts.join('').trim() ?? '';
}

/** What a field shows that has no stored result. */
export function fieldText(instruction: string): string {
  const [, kind = '', rest = ''] = /^\s*([a-z]+)\s*(.*)/is.exec(instruction) ?? [];
  switch (kind.toUpperCase()) {
    case 'EQ':
      return equationText(rest);
    case 'MACROBUTTON':
    case 'GOTOBUTTON':
      return rest.replace(/^\S+/, '').trim();
    case 'SYMBOL':
      return inFont(String.fromCharCode(Number(rest.split(/[\s\\]/)[0]) || 0xfffd), /\\f\s*"([^"]*)/.exec(rest)?.[1]);
    default:
      return '';
  }
}

/** The fields that are open at a point of a document. They nest, and can span paragraphs. */
export class Fields {
  readonly #open: { instruction: string; hasResult?: boolean }[] = [];

  get inInstruction(): boolean {
    return this.#open.some(({ hasResult }) => hasResult === undefined);
  }

  begin(): void {
    this.#open.push({ instruction: '' });
  }

  beginResult(): void {
    Object.assign(this.#open.at(-1) ?? {}, { hasResult: false });
  }

  /** Takes in text, and returns what of it is shown. */
  take(text: string): string {
    const reading = this.#open.findLast(({ hasResult }) => hasResult === undefined);
    if (reading) reading.instruction += text;
    else if (text.trim()) Object.assign(this.#open.at(-1) ?? {}, { hasResult: true });
    return reading ? '' : text;
  }

  end(): { instruction: string; shown: string } {
    const { instruction = '', hasResult } = this.#open.pop() ?? {};
    return { instruction, shown: hasResult ? '' : this.take(fieldText(instruction)) };
  }
}
