import MarkdownIt from 'markdown-it';
import { splitCode } from '../../core/evidence/markdown-code.js';
import type { Range } from '../../core/run/result.js';
import { printable } from '../../core/text.js';
import { answerMarks, isData, splice } from '../answer/marks.js';
import { neverRead } from '../links.js';
import { type Reportable, standings, UNQUOTED_SIGN } from '../summary.js';
import { closeFence, codeBlock } from './inert.js';

type Insertion = Range & { text: string };

/** Finds the marks that call for a reader's attention. */
export const WARNING_MARK = /\[(?:flag\s+\d+|(?:\d+,\s+)?unverified|not\s+read|model's\s+opinion:[a-z\s]+)\]/g;

const { linkify } = new MarkdownIt();
linkify.set({ fuzzyLink: false, fuzzyEmail: false });
/** What can stand between an address and the end of its link. */
const LINK_END = { '](': /^[^\s)]*(?: +"[^"\n]*")?\)/, '<': /^[^\s>]*>/ };

const insertion = (at: number, text: string): Insertion => ({ from: at, to: at, text: ` ${text}` });

function unreadLinks(answer: string, isUnread: (href: string) => boolean): Insertion[] {
  let offset = 0;
  return splitCode(answer).flatMap(({ kind, text }) => {
    const start = offset;
    offset += text.length;
    const links = kind === 'prose' ? (linkify.match(text) ?? []) : [];
    return links.flatMap(({ url, index, lastIndex }) => {
      const before = text.slice(Math.max(0, index - 2), index);
      const after = text.slice(lastIndex);
      // An address that is a link's text is marked after that link's own address.
      if (!isUnread(url) || after.startsWith('](')) return [];
      const [, pattern] = Object.entries(LINK_END).find(([opening]) => before.endsWith(opening)) ?? [];
      return insertion(start + lastIndex + (pattern?.exec(after)?.[0].length ?? 0), '[not read]');
    });
  });
}

function statementMarks(result: Reportable): Insertion[] {
  const statements = standings(result);
  return answerMarks(result).flatMap((mark) => {
    const statement = mark.kind === 'end' && statements[mark.statement];
    if (!statement) return [];
    const { check, flag, opinion } = statement;
    const signs = [
      check === 'unquoted' && UNQUOTED_SIGN,
      flag && `[flag ${flag.number}]`,
      opinion && `[model's opinion: ${opinion}]`,
    ];
    return insertion(mark.to, signs.filter(Boolean).join(' '));
  });
}

/** The answer's own Markdown, with a mark after each statement that is not simply quoted and each unread link. */
export function markedAnswer(result: Reportable, answer: string): string {
  if (isData(answer)) return codeBlock(printable(answer.trim()), 'json');
  const insertions = [...unreadLinks(answer, neverRead(result)), ...statementMarks(result)];
  insertions.sort((a, b) => a.from - b.from);
  return closeFence(printable(splice(answer, insertions, ({ text }) => text)).trimEnd());
}
