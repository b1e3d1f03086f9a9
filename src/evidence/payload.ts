// Keeps a checked answer within one Temporal payload, giving up what the reader needs least.

import type { Citation, Statement } from '../schema/citation.js';
import { CUT } from '../schema/tool-output.js';
import { fairShare, largestThat } from '../workflows/rules/bisect.js';
import { head, headBytes, jsonBytes, plural } from '../workflows/rules/text.js';
import type { CheckedAnswer } from './check.js';

export const MAX_RESULT_BYTES = 880_000;
const SHORT_CHARS = 200;
/** Escapes, markers and source names can make an answer many times as long as the model wrote it. */
const MAX_ANSWER_BYTES = 500_000;

const shorten = (text: string, maxChars: number) => (text.length > maxChars ? head(text, maxChars) + CUT : text);

function shortenContext(citation: Citation, maxChars: number): Citation {
  const { context, highlight = { from: 0, to: 0 }, nearest } = citation;
  if (nearest) return { ...citation, nearest: shorten(nearest, maxChars) };
  if (context === undefined || context.length <= maxChars) return citation;
  const start = Math.max(0, highlight.from - Math.floor(maxChars / 4));
  const lead = start ? CUT : '';
  const short = lead + shorten(context.slice(start).toWellFormed(), maxChars);
  const place = (at: number) => Math.min(at - start + lead.length, short.length);
  return { ...citation, context: short, highlight: { from: place(highlight.from), to: place(highlight.to) } };
}

/** The answer up to a place, with the markers and statements that lie before it. */
function upTo(result: CheckedAnswer, end: number): CheckedAnswer {
  const answer = head(result.answer, end);
  const isKept = ({ to }: { to: number }) => to <= answer.length;
  return {
    ...result,
    answer,
    citations: result.citations.map((citation) => ({ ...citation, markers: citation.markers?.filter(isKept) })),
    statements: result.statements.filter(({ range }) => isKept(range)),
  };
}

type Step = (result: CheckedAnswer, excess: number) => [CheckedAnswer, notice: string];

const STEPS: Step[] = [
  (result, excess) => {
    const sizes = result.citations.map(({ context, nearest }) => jsonBytes(context ?? nearest ?? ''));
    const share = fairShare(sizes, sizes.reduce((sum, size) => sum + size, 0) - excess);
    const citations = result.citations.map((citation) => {
      const fits = headBytes(citation.context ?? citation.nearest ?? '', share - 20).length;
      return shortenContext(citation, Math.max(SHORT_CHARS, fits));
    });
    return [{ ...result, citations }, 'The passages shown around long quotes were shortened, after the check.'];
  },
  (result) => {
    const statements = result.statements.map((item) => ({ ...item, text: shorten(item.text, SHORT_CHARS) }));
    const citations = result.citations.map((item) => ({ ...item, quote: shorten(item.quote, SHORT_CHARS) }));
    return [
      { ...result, statements, citations },
      'Long statements and quotes are listed by their start, and were checked whole.',
    ];
  },
  (result, excess) => {
    const rank = ({ check }: Statement) => ['unquoted', 'quoted', 'seen', 'flagged'].indexOf(check);
    const dropped = new Set<Statement>();
    let freed = 0;
    for (const statement of result.statements.toReversed().sort((a, b) => rank(a) - rank(b))) {
      if (freed >= excess) break;
      dropped.add(statement);
      freed += jsonBytes(statement) + 1;
    }
    const flagged = [...dropped].filter(({ check }) => check === 'flagged').length;
    const notice = `The standing of ${plural(dropped.size, 'statement')}, ${flagged} of them flagged, is not shown: there are too many.`;
    return [{ ...result, statements: result.statements.filter((item) => !dropped.has(item)) }, notice];
  },
  (result) => {
    const citations = result.citations.map(
      ({ context: _context, highlight: _highlight, nearest: _nearest, files: _files, alsoAt: _alsoAt, ...rest }) => ({
        ...rest,
        inputs: rest.inputs && [],
        typed: undefined,
        chain: rest.chain?.slice(0, 1).map((link) => ({ ...link, numbers: link.numbers.slice(0, 5) })),
        notes: rest.notes && [headBytes(rest.notes.join(' '), SHORT_CHARS)],
        location:
          rest.location && (jsonBytes(rest.location) > 600 ? `${headBytes(rest.location, 500)}…` : rest.location),
        quote: headBytes(rest.quote, SHORT_CHARS),
        sourceName: rest.sourceName && headBytes(rest.sourceName, SHORT_CHARS),
      }),
    );
    return [{ ...result, citations }, 'The passages around quotes are left out, for lack of room.'];
  },
  (result) => {
    const fits = (end: number) => jsonBytes(upTo(result, end)) <= MAX_RESULT_BYTES;
    return [upTo(result, largestThat(0, result.answer.length, fits)), CUT_NOTICE];
  },
];

const CUT_NOTICE = 'The answer is too long to show whole. `rawAnswer` has all of it.';

export function fitPayload(whole: CheckedAnswer): CheckedAnswer {
  let result = whole;
  const notices = new Set(whole.notices);
  if (jsonBytes(result.answer) > MAX_ANSWER_BYTES) {
    result = upTo(result, headBytes(result.answer, MAX_ANSWER_BYTES).length);
    notices.add(CUT_NOTICE);
  }
  for (const step of STEPS) {
    const size = jsonBytes(result);
    if (size <= MAX_RESULT_BYTES) break;
    const [smaller, notice] = step(result, size - MAX_RESULT_BYTES);
    if (jsonBytes(smaller) < size) notices.add(notice);
    result = smaller;
  }
  return { ...result, notices: [...notices] };
}
