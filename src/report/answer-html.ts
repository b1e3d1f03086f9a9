import MarkdownIt from 'markdown-it';
import { isUrl } from '../core/evidence/quote-match.js';
import type { Citation } from '../core/run/result.js';
import { printable } from '../core/text.js';
import { escapeHtml, Html, html } from './html.js';

// Markers are found before Markdown is parsed, where only `renderAnswer` can have written this form, and are carried
// through the parser between control characters, which `printable` has removed from the answer.
const MARKER = /” \[(?:(\d+)(?:, unverified)?|unverified)\]/g;
const [OPEN, CLOSE] = ['\x01', '\x02'];
const CARRIED = new RegExp(` ?${OPEN}(\\d*)${CLOSE}`, 'g');

export const quoteAnchor = (number: number) => `quote-${number}`;
export const citeAnchor = (number: number, use: number) => `cite-${number}-${use}`;

/** The answer's Markdown as HTML, and how many times it cites each number. */
export function renderAnswerHtml(answer: string, citations: Citation[]): { body: Html; uses: Map<number, number> } {
  const uses = new Map<number, number>();
  /** Set inside a link, which cannot hold another: its markers follow it. */
  let link: { tag: 'a' | 'span'; markers: string } | undefined;

  function marker(number: number): string {
    const citation = citations[number - 1];
    if (!citation) return '<span class="ref unverified">unverified</span>';
    const use = (uses.get(number) ?? 0) + 1;
    uses.set(number, use);
    const [kind, label] = citation.verified ? ['ref', number] : ['ref unverified', `${number} unverified`];
    const title = citation.location ?? citation.problem;
    return html`<a class="${kind}" id="${citeAnchor(number, use)}" href="#${quoteAnchor(number)}" title="${title}">${label}</a>`
      .markup;
  }

  function text(content = ''): string {
    return escapeHtml(content).replace(CARRIED, (_, number) => {
      // The word joiner keeps a marker on the line of its quote.
      const markup = `&#8288;${marker(Number(number))}`;
      if (!link) return markup;
      link.markers += markup;
      return '';
    });
  }

  const markdown = new MarkdownIt({ linkify: true }).disable('image');
  markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  const { rules } = markdown.renderer;
  rules.text = (tokens, at) => text(tokens[at]?.content);
  rules.code_inline = (tokens, at) => `<code>${text(tokens[at]?.content)}</code>`;
  rules.fence = rules.code_block = (tokens, at) => `<pre><code>${text(tokens[at]?.content)}</code></pre>\n`;
  rules.link_open = (tokens, at) => {
    const href = String(tokens[at]?.attrGet('href'));
    link = { tag: isUrl(href) ? 'a' : 'span', markers: '' };
    return link.tag === 'a' ? html`<a href="${href}">`.markup : '<span>';
  };
  rules.link_close = () => {
    const markup = `</${link?.tag}>${link?.markers}`;
    link = undefined;
    return markup;
  };
  rules.table_open = () => '<div class="scroll"><table>';
  rules.table_close = () => '</table></div>';

  const carried = printable(answer).replace(MARKER, `” ${OPEN}$1${CLOSE}`);
  const tokens = markdown.parse(carried, {});
  for (const token of tokens) {
    // The question is the page's one h1, and its policy allows no style attribute.
    if (token.tag === 'h1') token.tag = 'h2';
    const align = /center|right/.exec(String(token.attrGet('style')))?.[0];
    if (token.tag === 'th' || token.tag === 'td') token.attrs = align ? [['class', align]] : null;
  }
  return { body: new Html(markdown.renderer.render(tokens, markdown.options, {})), uses };
}
