// Meaning that a page carries in attributes and styles, put into its text before those are lost.
import type { Element } from '@mixmark-io/domino';
import { all, outermost, weight } from './dom.js';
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
function formulaText(math: Element): string {
  const annotation = Array.from(math.querySelectorAll('annotation')).find((one) =>
    /tex|^$/i.test(one.getAttribute('encoding') ?? ''),
  );
  const source = (math.getAttribute('alttext') || annotation?.textContent)?.replace(
    /^\{\\(?:display|text)style (.*)\}$/s,
    '$1',
  );
  return (source || write(math)).replace(/\s+/g, ' ').trim();
}

const ICONS = 'svg, i, span, [role=img]';
/** KaTeX, MathJax and MediaWiki put a drawing for the eye in these, beside the MathML that says the same. */
const FORMULA_WRAPPERS = '.katex, mjx-container, .mwe-math-element';
/** By the class names of the common icon fonts. */
const ICON_NAMES: [RegExp, string][] = [
  [/\b(?:fa|bi|icon|glyphicon|octicon|lucide)-(?:check|ok|tick|circle-check)\b/, '✓'],
  [/\b(?:fa|bi|icon|glyphicon|octicon|lucide)-(?:times|xmark|x|cross|remove|close|circle-xmark)\b/, '✗'],
];
const STYLED_AS: [RegExp, string][] = [
  [
    /text-decoration[\w-]*:[^;]*line-through|(?:^| )(?:line-through|strike-?through|text-decoration-line-through)(?: |$)/i,
    'del',
  ],
  [/vertical-align:\s*super|(?:^| )(?:sup|superscript|doc-noteref|footnote-?(?:ref|anchor|number))(?: |$)/i, 'sup'],
  [/vertical-align:\s*sub/i, 'sub'],
];

export function writeFormulas(body: Element): void {
  for (const script of all(body, 'script[type^="math/tex"]')) script.replaceWith(script.textContent);
  for (const math of outermost(all(body, '*').filter((element) => /^(?:\w+:)?math$/i.test(element.nodeName)))) {
    const wrapper = math.closest(FORMULA_WRAPPERS);
    const text = formulaText(math);
    (wrapper ?? math).replaceWith(math.getAttribute('display') === 'block' ? ` ${text} ` : text);
  }
}

/** An icon that stands for a word, as a tick does in a table of features. One inside a link only decorates it. */
export function writeIcons(body: Element): void {
  for (const icon of all(body, ICONS)) {
    const isSvg = icon.nodeName.toLowerCase() === 'svg';
    if ((!isSvg && weight(icon)) || icon.nodeName === 'IMG' || icon.closest('a, button, pre')) continue;
    if (!isSvg && icon.querySelector('img')) continue;
    const cell = icon.closest('td, [role=cell]');
    const isShown = cell || icon.getAttribute('aria-hidden') !== 'true';
    // An empty span elsewhere may keep data for machines in its title.
    const tooltip = (cell || icon.nodeName !== 'SPAN') && icon.getAttribute('title');
    const label = isShown && (icon.getAttribute('aria-label') || icon.querySelector('title')?.textContent || tooltip);
    const sign =
      cell && !weight(cell) && ICON_NAMES.find(([pattern]) => pattern.test(icon.getAttribute('class') ?? ''))?.[1];
    // A chart's labels and figures are text as well.
    const drawn = isSvg && isShown ? all(icon, 'text').map((text) => text.textContent) : [];
    const words = [label || sign, ...drawn].filter(Boolean);
    if (words.length) icon.replaceWith(` ${words.join('; ')} `);
  }
  for (const box of all(body, 'li input[type=checkbox], td input[type=checkbox]')) {
    if (!box.closest('nav')) box.replaceWith(box.getAttribute('checked') === null ? '[ ] ' : '[x] ');
  }
}

/** Wraps what is struck, raised or lowered by its style in the element that says so. */
export function markStyledText(body: Element): void {
  for (const element of all(body, 'span, p, div, td, li, a, font')) {
    const look = ['style', 'class', 'role'].map((name) => element.getAttribute(name) ?? '').join(' ');
    const tag = look.length > 2 && STYLED_AS.find(([pattern]) => pattern.test(look))?.[1];
    if (
      !tag ||
      (tag !== 'del' && !element.matches('span, a, font')) ||
      element.closest(tag) ||
      element.querySelector(tag)
    )
      continue;
    const wrapper = element.ownerDocument.createElement(tag);
    for (const child of Array.from(element.childNodes)) wrapper.appendChild(child);
    element.appendChild(wrapper);
  }
}
