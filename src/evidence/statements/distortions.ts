import type { Citation } from '../../schema/citation.js';

const NEGATIONS =
  'not|no|never|neither|nor|cannot|without|hardly|non|nicht|keine?[nmrs]?|nie|pas|jamais|nunca|não|niet|не';
/** A negation that governs the quote: directly before it, or with one small word between. "Not only" affirms. */
const NEGATED = new RegExp(
  String.raw`(?:(?<![\p{L}-])(?:${NEGATIONS})|\p{L}+n['’]t)(?: (?:an?|the|be|been|yet|always|very|longer|\p{L}+ly(?<!only)|(?:\p{L}+ )?(?:evidence|proof|signs?|true) that)|, however,)? ["“'‘]?$|[不非未无無没]$`,
  'iu',
);
const NEGATIVE = new RegExp(
  String.raw`(?<!\p{L})(?:${NEGATIONS}|none|nothing|nobody|false|wrong|den(?:y|ie[sd])|lack\w*|fail\w*|rather than|instead of|un(?:able|likely|safe|true))(?!\p{L})|n['’]t\b|[不非未无無没]`,
  'iu',
);

/** How a quote that is real would still mislead the reader of this statement, if it would. */
export function findDistortion(citation: Citation | undefined, statement: string): string | undefined {
  const { context, highlight } = citation ?? {};
  if (context === undefined || !highlight) return undefined;
  const before = context.slice(0, highlight.from);
  const negation = NEGATED.exec(before.slice(-50))?.[0]
    .replace(/["“'‘]$/, '')
    .trim();
  if (negation && !NEGATIVE.test(statement)) return `its quote leaves out the "${negation}" before it in the source`;
  const isStruck = (before.match(/(?<!~)~~(?!~)/g)?.length ?? 0) % 2 === 1 && context.includes('~~', highlight.to);
  const saysSo = /struck|strike|crossed|delet|remov|~~/i.test(statement);
  return isStruck && !saysSo ? 'its quote is struck out in the source' : undefined;
}
