import domino, { type Element, type Node } from '@mixmark-io/domino';
import { plural } from '../../workflows/rules/text.js';
import type { Outcome } from '../job.js';
import { joinBlocks } from '../markup/blocks.js';
import { all, webUrl, weight } from './dom.js';
import { mainContent, withoutNavigation } from './main-content.js';
import { toMarkdown } from './markdown.js';
import { markStyledText, writeFormulas, writeIcons } from './meaning.js';
import { leftToScripts, NEEDS_SCRIPTS, SCRIPTS_NOT_RUN, STUB_CHARS, signsOfScripts } from './shell.js';

const NOT_TEXT = 'script, style, template, noscript, noframes, svg, canvas, select, input, object, video, audio';
/** A DOM takes about 2 KB for each. */
const MAX_TAGS = 250_000;
/** The calls that React's stream makes to move finished content into place: `$RC("B:0","S:0")`. */
const MOVE = /\$R([CRS])\(\s*\\?"([^"\\]+)\\?"\s*,\s*\\?"([^"\\]+)\\?"/g;
const COMMENT = 8;

/** Removes what stands in for a boundary's content, which runs up to the comment that closes the boundary. */
function removeFallback(placeholder: Element): void {
  const fallback: Node[] = [];
  let depth = 0;
  for (let node = placeholder.nextSibling; node; node = node.nextSibling) {
    const mark = node.nodeType === COMMENT ? node.textContent : '';
    if (mark === '/$' && !depth--) {
      for (const one of fallback) one.remove();
      return;
    }
    if (mark.startsWith('$')) depth++;
    fallback.push(node);
  }
}

/** Does what the scripts of a page streamed by React would: puts each hidden part where its placeholder is. */
function placeStreamedContent(body: Element): void {
  const byId = new Map(all(body, 'template[id], [id*="S:"]').map((element) => [element.getAttribute('id'), element]));
  const targets = new Map<string | null | undefined, string | undefined>();
  for (const script of all(body, 'script')) {
    for (const [, call, first, second] of script.textContent.matchAll(MOVE)) {
      if (call === 'S') targets.set(first, second);
      else targets.set(second, first);
    }
  }
  const main = body.querySelector('main, [role=main]');
  for (const [id, part] of byId) {
    if (!id || !/S:[\da-f]+$/.test(id) || !part.closest('[hidden]')) continue;
    const target = targets.get(id) ?? id.replace('S:', 'B:');
    const placeholder = byId.get(target);
    const content = Array.from(part.childNodes);
    if (placeholder?.parentElement && !part.contains(placeholder)) {
      if (target.includes('B:')) removeFallback(placeholder);
      placeholder.replaceWith(...content);
    } else if (main && !part.contains(main)) for (const node of content) main.appendChild(node);
  }
}

function parse(html: string): { title: string; root: Element; body: Element } {
  const { title, documentElement: root, body } = domino.createDocument(html, true);
  return { title, root, body: body ?? root };
}

function reduceToText(body: Element): void {
  // Buttons say "Copy" or "Share", except those that are a whole heading, as over a folded section.
  const isControl = (button: Element) => {
    const heading = button.closest('h1, h2, h3, h4, h5, h6, dt, th');
    return !heading || weight(heading) > weight(button);
  };
  writeFormulas(body);
  writeIcons(body);
  markStyledText(body);
  for (const element of all(body, NOT_TEXT)) element.remove();
  for (const button of all(body, 'button').filter(isControl)) button.remove();
}

function refreshTarget(root: Element, base: string): URL | undefined {
  const meta = all(root, 'meta[http-equiv]').find((tag) => tag.getAttribute('http-equiv')?.toLowerCase() === 'refresh');
  return webUrl(/url\s*=\s*['"]?([^'"]+)/i.exec(meta?.getAttribute('content') ?? '')?.[1], base);
}

/** Comments, asides and footers: a search of the user's own files must not miss them. */
function textBeside(content: string, whole: string): string {
  const shown = new Set(content.split('\n\n'));
  const rest = whole.split('\n\n').filter((block) => !shown.has(block));
  return rest.length > 0 ? joinBlocks(['## Elsewhere on the page', ...rest]) : '';
}

/** A page's title and main content as Markdown. A saved page has no `address`, and is followed by the rest of its text. */
export function fromHtml(html: string, address?: string): Outcome {
  if ((html.match(/<[a-z]/gi)?.length ?? 0) > MAX_TAGS) {
    return { problem: `the page is too complex: it has more than ${plural(MAX_TAGS, 'HTML element')}` };
  }
  const url = address ?? 'about:blank';
  const page = parse(html);
  const base = webUrl(page.root.querySelector('base[href]')?.getAttribute('href'), url)?.href ?? url;
  const noscript = all(page.body, 'noscript').map((element) => element.textContent);
  let { body } = page;
  placeStreamedContent(body);
  const signs = signsOfScripts(page.root);
  reduceToText(body);

  if (weight(body) < STUB_CHARS) {
    const target = refreshTarget(page.root, base);
    if (target && target.href !== url) return { problem: `the page only points to ${target.href}. Fetch that instead` };
    // Some applications, such as forums, carry a whole copy of the page for readers without scripts.
    const copy = parse(noscript.join('')).body;
    reduceToText(copy);
    if (weight(copy) >= 2 * STUB_CHARS) body = copy;
  }

  const whole = address ? undefined : body.cloneNode(true);
  const main = mainContent(body);
  const content = toMarkdown(main, url, base);
  const left = signs && body === page.body ? leftToScripts(signs, main, content) : 'none';
  if (left === 'all') return { problem: NEEDS_SCRIPTS };
  const mark = left === 'some' && address ? SCRIPTS_NOT_RUN : '';
  const repeatsTitle = content.split('\n', 1)[0] === `# ${page.title}`;
  const rest = whole && textBeside(content, toMarkdown(withoutNavigation(whole), url, base));
  return { text: joinBlocks([page.title && !repeatsTitle ? `# ${page.title}` : '', content, rest, mark]) };
}

/** All of a fragment or document as Markdown, with no search for its main content. Only absolute links are kept. */
export function htmlToMarkdown(html: string): string {
  const { body } = parse(html);
  reduceToText(body);
  return toMarkdown(body, '', 'about:blank');
}
