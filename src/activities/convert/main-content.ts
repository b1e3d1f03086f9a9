import type { Element } from '@mixmark-io/domino';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import { all, weight } from './dom.js';

const MAIN = 'main, [role=main]';
const NAVIGATION = 'nav, dialog, [role=navigation], [role=search], [role=dialog]';
const MARGINS = 'header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]';
/** Inside these, a header, footer or aside belongs to the content: a byline, a footnote, a warning. */
const CONTENT = `${MAIN}, article, section, blockquote, figure`;
const HIDDEN = '[hidden], [style*="display:none"], [style*="display: none"]';
/** Readability takes seconds on more, and a page of that size is a reference rather than an article. */
const MAX_ARTICLE_ELEMENTS = 10_000;

/** Tabs, folded sections and formulas are hidden only until they are wanted. */
function isHiddenForGood(element: Element): boolean {
  const revealed = element.getAttribute('role') === 'tabpanel' || element.getAttribute('hidden') === 'until-found';
  return !revealed && !element.querySelector('math, pre');
}

function withoutFurniture(root: Element): Element {
  const copy = root.cloneNode(true);
  const furniture = [
    ...all(copy, NAVIGATION),
    ...all(copy, MARGINS).filter((margin) => !margin.closest(CONTENT) && !margin.querySelector('h1')),
    ...all(copy, HIDDEN).filter(isHiddenForGood),
  ];
  for (const element of furniture) element.remove();
  // When next to nothing is left, that was the content: a table of contents, or a page that a script unhides.
  return weight(copy) < Math.min(100, weight(root) / 5) ? root : copy;
}

/**
 * The smallest element that holds what Readability takes for the article. Readability's own result is not used,
 * because it drops headings, lists of links and tables from inside documentation.
 */
function findArticle(body: Element): Element | undefined {
  const elements = all(body, '*');
  if (elements.length > MAX_ARTICLE_ELEMENTS) return undefined;
  for (const [index, element] of elements.entries()) element.setAttribute('data-index', String(index));
  const { document } = parseHTML(`<html><head></head>${body.outerHTML}</html>`);
  const kept = new Readability<Element>(document, { serializer: (node) => node }).parse()?.content;
  const originals = (kept ? all(kept, '[data-index]') : []).flatMap(
    (element) => elements[Number(element.getAttribute('data-index'))] ?? [],
  );
  let article = originals[0];
  for (const element of originals) {
    while (article && !article.contains(element)) article = article.parentElement ?? undefined;
  }
  return article;
}

/** The part of a page that a reader came for. In doubt it keeps too much rather than too little. */
export function mainContent(body: Element): Element {
  const [main, ...others] = all(body, MAIN).filter(
    (element) => weight(element) && !element.parentElement?.closest(MAIN),
  );
  if (main && !others.length) return withoutFurniture(main);
  const page = withoutFurniture(body);
  const article = findArticle(page);
  const isWhole =
    article && weight(article) > weight(page) / 2 && all(page, 'pre, th').every((data) => article.contains(data));
  return isWhole ? article : page;
}
