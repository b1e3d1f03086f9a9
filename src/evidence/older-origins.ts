// The one place that takes an origin from the text of a result or from a tool's name. It serves what was stored
// before origins held it as data, and users' tools that give the short forms `file` and `matches`.

import type { Computed, HandedQuote, Origin, Region } from '../schema/tool-output.js';
import { linesOrigin, placeIn, type ShownLine } from '../workflows/rules/calls/origin.js';

export type CurrentOrigin = Exclude<Origin, { kind: 'file' | 'matches' }>;

const FILE_LINE = /^ *(\d+)\t(.*)$/s;
export const MATCH_LINE = /^(.*?):(\d+):(.*)$/s;
/** How git's tools name a commit's message, its list of files and a removed line. None is a file. */
const IN_GIT_ONLY = /(?:^commit |^files of |@)[\da-f]{10}$/;
const BYLINE = /^commit [\da-f]{10}:1:(\d{4}-\d\d-\d\d \d\d:\d\d) \S+, (.{0,200}?): /;

function placeOf(regions: Region[], path: string, line: number) {
  const own = regions.filter((region) => (region.path ?? path) === path && region.line <= line);
  const region = own.sort((a, b) => a.line - b.line).at(-1);
  return region && placeIn(region, line);
}

function computedBy(call: string): Computed | undefined {
  const [, tool, asked = ''] = /^(calculate|sql) (.*)$/s.exec(call) ?? [];
  if (!tool || /:\d+$/.test(call)) return undefined;
  // What follows FROM picks rows, and a value that picked a row is in that row.
  const given = tool === 'sql' ? asked.replace(/\bfrom\b(?:(?!\bselect\b|\bvalues\b).)*/gis, ' ') : asked;
  // The 2 of ROUND(x, 2) is no input.
  const inputs = given.replace(/,\s*\d\s*\)/g, ')').match(/(?<![\w.])\d*\.?\d+(?:e[+-]?\d+)?/gi) ?? [];
  return { kind: 'computed', tool, asked, inputs, call, ...(tool === 'sql' && { files: [] }) };
}

/** A result with its origin in the current form. Numbers that were padded with spaces lose them. */
export function upgrade({ origin, text }: { origin: Origin; text: string }): { origin: CurrentOrigin; text: string } {
  if (origin.kind === 'tool') return { origin: computedBy(origin.call) ?? origin, text };
  if (origin.kind !== 'file' && origin.kind !== 'matches') return { origin, text };
  const shown: ShownLine[] = [];
  const rows = text.split('\n').map((row) => {
    const parts =
      origin.kind === 'file' ? [origin.path, ...(FILE_LINE.exec(row)?.slice(1) ?? [])] : MATCH_LINE.exec(row)?.slice(1);
    const [path = '', number, content] = parts ?? [];
    if (content === undefined) return row;
    const line = Number(number);
    const [, date, author] = BYLINE.exec(row) ?? [];
    const place = placeOf(origin.regions ?? [], path, line);
    if (date && place?.commit) place.byline = `${date}, ${author}`;
    shown.push({ path, line, place, hash: IN_GIT_ONLY.test(path) ? null : '' });
    return origin.kind === 'file' ? `${line}\t${content}` : `${path}:${line}:${content}`;
  });
  if (origin.kind === 'matches') return { origin: linesOrigin(shown), text: rows.join('\n') };
  const { files } = linesOrigin(shown, { numbered: true });
  return {
    origin: { kind: 'lines', numbered: true, files: files.length ? files : [[origin.path, '']] },
    text: rows.join('\n'),
  };
}

/** A kept quote of a computed value showed that only in its location. */
export function upgradeQuote<Quote extends HandedQuote>(quote: Quote): Quote {
  const computed = !quote.inputs && !quote.files && computedBy(quote.location);
  return computed ? { ...quote, inputs: computed.inputs, files: computed.files } : quote;
}
