import MarkdownIt from 'markdown-it';
import { splitSpans } from '../../evidence/markdown-code.js';

const withoutHtml = new MarkdownIt();
/** Viewers differ on where a bare address ends, and so on where a code span after it starts. */
const viewers = [false, true].map((linkify) =>
  Object.assign(new MarkdownIt({ html: true, linkify }), { validateLink: () => true }),
);

/** A plain `<https://…>` link, the start of HTML, or an escape that is already there. */
const ANGLE = /<https?:\/\/[^\s<>\\![]*>|\\?(<)(?=[a-z/!?])|\\./gi;
/** The start of a link or a link definition whose address has a scheme other than the web's. */
const OTHER_SCHEME = /\]([(:]\s*<?(?!https?:\/\/)[a-z][a-z\d+.-]+:)/gi;
/** A web address, or a relative one. */
const HARMLESS_ADDRESS = /^(?:https?:\/\/|(?![a-z][a-z\d+.-]+:))/i;

/** A backslash reads better raw than an entity, but a viewer can take it for the end of a bare address. */
function disarm(prose: string): string {
  const angle = /:\/\/|www\.|@/i.test(prose) ? '&lt;' : '\\<';
  return withoutImages(prose.replace(ANGLE, (whole, startsHtml) => (startsHtml ? angle : whole))).replace(
    OTHER_SCHEME,
    ']\\$1',
  );
}

function withoutImages(markdown: string): string {
  return markdown.replaceAll('![', '!\\[');
}

/** Markdown that holds no raw HTML, no image and no link that runs something. Code is left as it is, unless a viewer could read it as prose. */
export function inertMarkdown(markdown: string): string {
  const isCode: boolean[] = [];
  for (const { type, map } of withoutHtml.parse(markdown, {})) {
    if (!map || (type !== 'fence' && type !== 'code_block')) continue;
    for (let line = map[0]; line < map[1]; line++) isCode[line] = true;
  }
  const disarmProse = (line: string) =>
    splitSpans(line)
      .map(({ kind, text }) => (kind === 'prose' ? disarm(text) : text))
      .join('');
  const gentle = markdown
    .split('\n')
    .map((line, index) => (isCode[index] ? line : disarmProse(line)))
    .join('\n');
  return isInert(gentle) ? gentle : withoutImages(markdown.replaceAll('<', '&lt;')).replace(/\](?=[(:])/g, ']\\');
}

function isInert(markdown: string): boolean {
  return viewers
    .flatMap((viewer) => viewer.parse(markdown, {}))
    .flatMap((token) => token.children ?? token)
    .every((token) => {
      const { type, markup } = token;
      if (type === 'link_open') return markup === 'linkify' || HARMLESS_ADDRESS.test(String(token.attrGet('href')));
      return type !== 'image' && !type.startsWith('html_');
    });
}

/** Closes a code block that was left open, which would swallow what follows. */
export function closeFence(markdown: string): string {
  const last = withoutHtml.parse(`${markdown}\n\nmore`, {}).at(-1);
  return last?.type === 'fence' ? `${markdown}\n${last.markup}` : markdown;
}

export function codeBlock(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}
