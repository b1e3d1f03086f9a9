// Replaces single statements in the answer as the model wrote it.

import type { Range } from '../schema/citation.js';
import { oneLine, plural } from '../workflows/rules/text.js';
import { parseAnswer, type Tag } from './cite-tags.js';
import { LABELS, type Marker, type Rendered } from './render-answer.js';
import { overwrite } from './statements/split.js';
import { attachMarkers } from './statements/standing.js';

const FIX = /<fix\s[^<>\d]{0,12}(\d{1,6})[^<>/]{0,20}(?:\/>|>([\s\S]*?)(?=<\/fix\s*>|<fix\s|$))/gi;
/** The form in which the request lists the statements, which a model may copy. */
const NUMBERED_LINE = /^(\d{1,6}):(?: (.*))?$/;
/** What stands before a list item, a heading or a block quote. */
const LEAD = /^[ \t>]*(?:(?:[-*+•]|\d{1,9}[.)]|#{1,6})[ \t]+(?:\[[ xX]\] )?)?/;

/** The raw answer, unit for unit, with each tag as a reader would see it, so that it splits as the rendered one does. */
function asRendered(raw: string): Rendered {
  const places: Range[] = [];
  const tags = parseAnswer(raw, places).filter((part): part is Tag => 'quote' in part);
  for (const [index, place] of places.entries()) {
    // Quote marks around a cite are not printed.
    const isQuoted =
      /^["“]["”]$/.test(`${raw[place.from - 1]}${raw[place.to]}`) && place.from > (places[index - 1]?.to ?? 0);
    if (isQuoted && !tags[index]?.footnote) places[index] = { from: place.from - 1, to: place.to + 1 };
  }
  const markers: Marker[] = [];
  const answer = overwrite(raw, places, ({ length }) => {
    const { from, to } = places[markers.length] as Range;
    const { footnote, quote } = tags[markers.length] as Tag;
    const quotation = footnote ? '' : `“${oneLine(quote, Infinity)}” `.slice(0, length - 1);
    markers.push({ from: from + quotation.length, to, ...(quotation && { quoteFrom: from }) });
    return quotation.padEnd(length, '_');
  });
  const labels = [...answer.matchAll(new RegExp(LABELS, 'g'))];
  return {
    answer,
    markers,
    mentions: labels.map(({ index, 0: found }) => ({ from: index, to: index + found.length, labels: [] })),
  };
}

/** Where each statement stands in the raw answer, by where it starts in the rendered one. Nothing if that is in doubt. */
export function findInRaw(raw: string, rendered: Rendered): Map<number, Range> | undefined {
  const [shown, written] = [attachMarkers(rendered), attachMarkers(asRendered(raw))];
  if (shown.length !== written.length) return undefined;
  const places = new Map<number, Range>();
  for (const [index, { kind, from, to, markers, borrowed }] of written.entries()) {
    const twin = shown[index];
    // A chart gains a footnote that the model did not write.
    if (twin?.kind !== kind || (kind !== 'code' && twin.markers.length !== markers.length)) return undefined;
    // A footnote on a line of its own goes with its statement.
    const footnote = borrowed.findLast((marker) => marker.to <= (written[index + 1]?.from ?? Infinity));
    places.set(twin.from, { from, to: footnote?.to ?? to });
  }
  return places;
}

export const hasFixes = (reply: string) => reply.trimStart().search(FIX) === 0;

function readFixes(reply: string, count: number): Map<number, string> {
  const tagged = [...reply.matchAll(FIX)];
  const lines = reply
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => NUMBERED_LINE.exec(line));
  const isNumbered = lines.every((line) => line && Number(line[1]) <= count);
  const fixes = tagged.length === 0 && isNumbered ? lines : tagged;
  return new Map(fixes.map((fix) => [Number(fix?.[1]), fix?.[2]?.trim() ?? '']));
}

function replace(text: string, { from, to }: Range, fix: string): string {
  const [before, after] = [text.slice(0, from), text.slice(to)];
  const lead = before.slice(before.lastIndexOf('\n') + 1);
  const startsLine = LEAD.exec(lead)?.[0] === lead;
  if (fix) return before + (startsLine && lead.trim() ? fix.replace(LEAD, '') : fix) + after;
  const rest = after.replace(/^[ \t]+/, '');
  if (!/^(?:\r?\n|$)/.test(rest)) return before + rest;
  if (!startsLine) return before.trimEnd() + rest;
  const above = before.slice(0, from - lead.length);
  return above + rest.replace(/(?:^|\n\r?\n)$/.test(above) ? /^(?:\r?\n)+/ : /^\r?\n/, '');
}

/** The draft with a reply's replacements in it, or nothing if the reply is a whole answer. */
export function splice(
  draft: { text: string; replaceable: Range[] },
  reply: string,
): { text: string; notices: string[] } | undefined {
  const fixes = readFixes(reply, draft.replaceable.length);
  if (fixes.size === 0) return undefined;
  const text = draft.replaceable
    .reduceRight((text, place, index) => {
      const fix = fixes.get(index + 1);
      return fix === undefined ? text : replace(text, place, fix);
    }, draft.text)
    .trimEnd();
  if (!text)
    return { text: draft.text, notices: ['The repair would have deleted the whole answer, so it was not made.'] };
  const strays = [...fixes.keys()].filter((number) => !draft.replaceable[number - 1]).length;
  return {
    text,
    notices: strays
      ? [`The repair gave ${plural(strays, 'replacement')} for no listed statement, which had no effect.`]
      : [],
  };
}
