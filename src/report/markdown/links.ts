// Which of an answer's links stay links in its Markdown.
import MarkdownIt from 'markdown-it';
import { splitCode } from '../../evidence/markdown-code.js';
import type { Range } from '../../schema/citation.js';
import { ADDRESS_TAIL } from '../../workflows/rules/addresses.js';
import { splice } from '../answer/marks.js';

export type Edit = Range & { text: string };

export interface Links {
  isGiven(href: string): boolean;
  isUnread(href: string): boolean;
}

const viewer = Object.assign(new MarkdownIt({ linkify: true }), { validateLink: () => true });
viewer.linkify.set({ fuzzyEmail: false });

const LINK = new RegExp(
  [
    String.raw`(?<!\\)\]\((?<inline>(?:[^\s<>\x60()]|\([^\s()]*\))+)(?: +"[^"\n]*")?\)`,
    String.raw`<(?<angled>https?://[^\s<>\x60]+)>`,
    // Any other start of a link's address, or of a definition's.
    String.raw`(?<!\\)(?<opening>\](?=\(|:\s*<?(?:[a-z]+:)?//))`,
    String.raw`(?<bare>(?:(?:https?|ftp)://|mailto:|www\.|(?<![\w./@:\\-])(?://)?(?:[\w-]+\.)+[a-z]{2,}[/?](?=\w))${ADDRESS_TAIL})`,
  ].join('|'),
  'gi',
);
/** Some viewers take all up to the next space for a bare address. */
const ONLY_PUNCTUATION = /^(?:[.,;:!?'"*_~)\]|”’]*(?:[\s<]|$)|\]\()/;

function rewrite({ 0: whole, groups = {}, index, input }: RegExpExecArray, { isGiven, isUnread }: Links): string {
  const { inline, angled, bare, opening } = groups;
  const after = input.slice(index + whole.length);
  if (opening && after.startsWith('(')) return '] ';
  if (opening) return isGiven(/^:\s*(\S+)/.exec(after)?.[1] ?? '') ? whole : ']\\';
  // Such as `Node.js/Deno`.
  if (bare && !/^\w+:|^www\./i.test(bare) && !viewer.linkify.test(bare)) return whole;
  const address = inline ?? angled ?? bare ?? '';
  // An address that is a link's text is marked after that link's own address.
  const mark = isUnread(address) && !after.startsWith('](') ? ' [not read]' : '';
  if (isGiven(address)) return (bare && !ONLY_PUNCTUATION.test(after) ? `<${bare}>` : whole) + mark;
  return (inline ? `] (\`${address}\`)` : `\`${address}\``) + mark;
}

/** Shows each address that no source gave as code, which no viewer makes a link of, and marks those never read. */
export function linkEdits(answer: string, links: Links): Edit[] {
  const lines = answer.split('\n');
  for (const { type, map } of viewer.parse(answer, {})) {
    if (type !== 'code_block' || !map) continue;
    for (let line = map[0]; line < map[1]; line++) lines[line] = ' '.repeat(lines[line]?.length ?? 0);
  }
  let offset = 0;
  return splitCode(lines.join('\n')).flatMap(({ kind, text }) => {
    const start = offset;
    offset += text.length;
    return [...(kind === 'prose' ? text.matchAll(LINK) : [])].map((match) => {
      const from = start + match.index;
      return { from, to: from + match[0].length, text: rewrite(match, links) };
    });
  });
}

export const withoutStrayLinks = (markdown: string, isGiven: Links['isGiven']) =>
  splice(markdown, linkEdits(markdown, { isGiven, isUnread: () => false }), ({ text }) => text);

/** Whether a viewer would still make a link that no source gave. It takes a name like `README.md` for no address. */
export function hasStrayLink(markdown: string, { isGiven }: Links): boolean {
  const tokens = viewer.parse(markdown, {}).flatMap((token) => token.children ?? []);
  return tokens.some((token, index) => {
    if (token.type !== 'link_open' || isGiven(String(token.attrGet('href')))) return false;
    return token.markup !== 'linkify' || /\/./.test(tokens[index + 1]?.content ?? '');
  });
}
