import { operand } from '../markup/runs.js';
import { child, children, setting, textContent, type XmlElement } from '../markup/xml.js';

const script = (mark: string, text: string) => text && mark + operand(text);

/** A fraction, root or power is bracketed where it would run into its neighbour: 1½ is not 11/2. */
function sequence(element: XmlElement | undefined): string {
  const terms = children(element)
    .map((term) => ({ name: term.name, text: equation(term) }))
    .filter(({ text }) => text);
  return terms
    .map(({ name, text }, at) => {
      const [before, after] = [terms[at - 1]?.text ?? '', terms[at + 1]?.text ?? ''];
      const touchesNext = /^[\p{L}\p{N}(]/u.test(after);
      if (name === 'f' && (touchesNext || /[\p{L}\p{N})]$/u.test(before))) return `(${text})`;
      const joinsNumber = /\d$/.test(before) && /^\d/.test(text) && name !== 'r' && terms[at - 1]?.name === 'r';
      return (joinsNumber ? ' ' : '') + text + (touchesNext && /^(sS|rad|nary|lim)/.test(name) ? ' ' : '');
    })
    .join('');
}

/** An Office equation on one line, as in `(a+b)/2` or `x^2`. */
export function equation(element: XmlElement): string {
  // Each part is converted once, or nested powers would take exponential time.
  const parts: Record<string, string> = {};
  const part = (name: string) => (parts[name] ??= sequence(child(element, name)));
  const option = (name: string) => setting(element, `${element.name}Pr`, name);
  const each = (name: string, parent = element) => children(parent, name).map(sequence);
  const base = () => operand(part('e'));
  const scripts = () => script('_', part('sub')) + script('^', part('sup'));
  switch (element.name) {
    case 't':
      return textContent(element);
    case 'del':
      return sequence(element).replace(/.+/, '~~$&~~');
    case 'f':
      if (option('type') === 'noBar') return `${part('num')} choose ${part('den')}`;
      return `${operand(part('num'))}/${operand(part('den'))}`;
    case 'sSup':
    case 'sSub':
    case 'sSubSup':
      return (part('e') && base()) + scripts();
    case 'sPre':
      return `${scripts()} ${part('e')}`;
    case 'rad':
      return part('deg') ? `${base()}^(1/${operand(part('deg'))})` : `√${base()}`;
    case 'nary':
      return `${option('chr') ?? '∫'}${scripts()} ${part('e')}`;
    case 'd':
      return (option('begChr') ?? '(') + each('e').join(option('sepChr') ?? '|') + (option('endChr') ?? ')');
    case 'func':
      return `${part('fName')} ${part('e')}`;
    case 'limLow':
    case 'limUpp':
      return part('e') + script(element.name === 'limLow' ? '_' : '^', part('lim'));
    case 'acc':
      return base() + (option('chr') ?? '\u0302');
    case 'bar':
      return `${base()}\u0305`;
    case 'm':
      return `[${children(element, 'mr')
        .map((row) => each('e', row).join(', '))
        .join('; ')}]`;
    case 'eqArr':
      return each('e').join('; ');
    case 'oMathPara':
      return each('oMath').join('\n');
    default:
      return sequence(element);
  }
}
