import type { Element } from '@mixmark-io/domino';
import { fraction, grouped, subscript, superscript, wouldFuse } from './scripts.js';

const INVISIBLE_OPERATORS = /[\u2061-\u2064]/g;
const SPACED_OPERATOR = /^[=<>≤≥≈≠→]$/;

const name = (element: Element) => element.nodeName.toLowerCase().replace(/^\w+:/, '');

/** Writes terms side by side, without letting two numbers, or an exponent and what follows, run together. */
function inRow(terms: string[]): string {
  return terms.reduce((row, term) => {
    const last = /[\^_/][^\s^_/]*$|.?$/u.exec(row.slice(-40))?.[0].replace('/', '_') ?? '';
    const isApart = /\d$|[\^_]/.test(last) && wouldFuse(last, term);
    return row + (isApart ? ' ' : '') + term;
  }, '');
}

function write(element: Element): string {
  const children = Array.from(element.children);
  const parts = children.map(write);
  const [first = '', second = '', third = ''] = parts;
  const base = children[0] && ['mrow', 'mfrac'].includes(name(children[0])) ? grouped(first) : first;
  switch (name(element)) {
    case 'msup':
    case 'mover':
      return base + superscript(second);
    case 'msub':
    case 'munder':
      return base + subscript(second, '');
    case 'msubsup':
    case 'munderover':
      return base + subscript(second, '') + superscript(third);
    case 'mmultiscripts': {
      const split = children.findIndex((child) => name(child) === 'mprescripts');
      const scripts = (list: string[]) =>
        list.map((text, at) => (at % 2 ? superscript(text) : subscript(text, ''))).join('');
      return split < 0
        ? base + scripts(parts.slice(1))
        : inRow([scripts(parts.slice(split + 1)), base + scripts(parts.slice(1, split))]);
    }
    case 'mfrac':
      return /^0(?![.\d])/.test(element.getAttribute('linethickness') ?? '')
        ? `${first} choose ${second}`
        : fraction(first, second);
    case 'msqrt':
      return `√${grouped(inRow(parts))}`;
    case 'mroot':
      return `${grouped(first)}^(1/${grouped(second)})`;
    case 'mfenced':
      return `${element.getAttribute('open') ?? '('}${parts.join(', ')}${element.getAttribute('close') ?? ')'}`;
    case 'mtable':
      return `[${parts.join('; ')}]`;
    case 'mtr':
      return parts.join(', ');
    case 'semantics':
      return first;
    case 'mspace':
      return ' ';
    case 'mphantom':
      return '';
    default: {
      if (children.length) return inRow(parts);
      const text = element.textContent.replace(INVISIBLE_OPERATORS, '').trim();
      return SPACED_OPERATOR.test(text) || (name(element) === 'mtext' && text) ? ` ${text} ` : text;
    }
  }
}

/** A MathML formula as its author's TeX where the page has that, and else as in `(a+b)/2^8`. */
export function formulaText(math: Element): string {
  const annotation = Array.from(math.querySelectorAll('annotation')).find((one) =>
    /tex|^$/i.test(one.getAttribute('encoding') ?? ''),
  );
  const source = (math.getAttribute('alttext') || annotation?.textContent)?.replace(
    /^\{\\(?:display|text)style (.*)\}$/s,
    '$1',
  );
  return (source || write(math)).replace(/\s+/g, ' ').trim();
}
