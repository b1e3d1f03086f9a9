import type { Element } from '@mixmark-io/domino';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import { all, outermost, weight } from './dom.js';

const MAIN = 'main, [role=main]';
/** The last four are MediaWiki's: its list of languages, its links to edit, and what it hides by style sheet. */
const NAVIGATION =
  'nav, dialog, [role=navigation], [role=search], [role=dialog], #p-lang-btn, .mw-editsection, .mw-hidden-catlinks, .mw-jump-link';
const MARGIN_NAMES = ['sidebar', 'navbar', 'footer', 'navheader', 'navfooter', 'breadcrumbs', 'cookie-banner'];
const MARGINS = [
  'header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]',
  ...MARGIN_NAMES.map((name) => `#${name}, .${name}`),
].join(', ');
/** Inside these, a header, footer or aside belongs to the content: a byline, a footnote, a warning. */
const CONTENT = `${MAIN}, article, section, blockquote, figure`;
const HIDDEN = '[hidden], [style*="display:none"], [style*="display: none"]';
/** Hidden only until it is wanted: a tab, a folded section, or what React streams in. */
const REVEALED = '[role=tabpanel], [hidden=until-found], [id^="S:"]';
/** Less than this is as likely to be the preface of an index, whose links must stay. */
const MIN_ARTICLE_CHARS = 1_000;
/** Readability takes seconds on more, and a page of that size is a reference rather than an article. */
const MAX_ARTICLE_ELEMENTS = 10_000;

function isFurniture(element: Element): boolean {
  if (element.matches(NAVIGATION)) return true;
  if (element.matches(HIDDEN)) return !element.matches(REVEALED) && !element.querySelector('pre');
  return !element.closest(CONTENT) && !element.querySelector('h1');
}

function removeFurniture(root: Element): void {
  const furniture = outermost(all(root, `${NAVIGATION}, ${MARGINS}, ${HIDDEN}`).filter(isFurniture));
  const total = weight(root);
  const left = furniture.reduce((rest, element) => rest - weight(element), total);
  // When next to nothing would be left, that is the content: a table of contents, or a page that a script unhides.
  if (left < Math.min(100, total / 5)) return;
  for (const element of furniture) element.remove();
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
  // A list, table or code block is converted as a whole, so it needs something around it.
  return article?.closest('article, section, div, td, body') ?? undefined;
}

/** The part of a page that a reader came for. In doubt it keeps too much rather than too little. */
export function mainContent(body: Element): Element {
  const [main, ...others] = outermost(all(body, MAIN)).filter(weight);
  const page = main && !others.length ? main : body;
  removeFurniture(page);
  if (page === main) return main;
  const article = findArticle(page);
  if (!article || weight(article) < Math.max(MIN_ARTICLE_CHARS, weight(page) / 2)) return page;
  return all(page, 'pre, th, dl').every((data) => article.contains(data)) ? article : page;
}

export function withoutNavigation(body: Element): Element {
  for (const element of all(body, `${NAVIGATION}, ${HIDDEN}`).filter(isFurniture)) element.remove();
  return body;
}
