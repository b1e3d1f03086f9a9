// Meaning that a page carries in attributes and styles, put into its text before those are lost.
import type { Element } from '@mixmark-io/domino';
import { all, outermost, weight } from './dom.js';
import { formulaText } from './math.js';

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
