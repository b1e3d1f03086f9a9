// All that a run has at hand, in paragraphs and rows: for the rest of a quoted table, and for a calculation's inputs.

import type { Citation } from '../../schema/citation.js';
import type { Evidence, HandedQuote, Source } from '../../schema/tool-output.js';
import { upgradeQuote } from '../older-origins.js';
import { lineAt } from '../quotes/attempt.js';
import { findLines } from '../quotes/lines.js';
import { Role } from '../quotes/markup.js';
import { locate, type Passage, splitPassages } from '../quotes/passages.js';
import { QuoteSearch } from '../quotes/search.js';
import { remember } from '../remember.js';
import { add } from './support.js';
import { isRow } from './tables.js';

/** A paragraph, a line of code or a table's row. */
export interface Block {
  text: string;
  /** For a row: its caption and its header, each with a line break. */
  above: string;
  line?: number;
  sheet?: string;
  /** The location of a place in `text`. */
  locate(at: number): string;
}

/** A passage of a result, or a quote that was kept or handed up. */
export interface Part {
  label: string;
  /** A path, an address or a call. */
  place: string;
  passage?: Passage;
  kept?: HandedQuote;
}

const MAX_PLACE_CHARS = 400;

export const placeOf = (location: string) => location.replace(/(?<!\/\/[^/]*):\d+$/, '').slice(0, MAX_PLACE_CHARS);
export const lineOf = (location: string) => Number(/:(\d+)$/.exec(location)?.[1]) || undefined;

function splitBlocks({ passage, kept }: Part): Block[] {
  if (!passage) {
    const { context, quote = '', location = '', sheet } = kept ?? {};
    const lines = (context ?? quote).split('\n');
    const above = lines.length > 1 && lines.every(isRow) ? `${lines.shift()}\n` : '';
    const texts = above ? lines : [lines.join('\n')];
    return texts.map((text) => ({ text, above, line: lineOf(location), sheet, locate: () => location }));
  }
  return new QuoteSearch([passage]).views().flatMap(({ view }) => {
    const show = ({ from, to }: { from: number; to: number }) =>
      view.text.slice(from, to).replace(/[,;\t"*_]/g, (sign, at) => {
        const role = view.roles[from + at];
        return role === Role.bar ? ' | ' : role === Role.required ? sign : '';
      });
    return findLines(view, passage).flatMap(({ from, block, above = [] }): Block[] => {
      const text = from === block.from ? show(block) : '';
      if (!/[\p{L}\p{N}]/u.test(text)) return [];
      const first = lineAt(view, from);
      const at = (offset: number) =>
        locate(passage, first + (text.slice(0, offset).match(/[\n\f]/g)?.length ?? 0), first);
      const header = above.map((line) => `${show(line)}\n`).join('');
      const line = passage.line === undefined ? undefined : passage.line + first;
      return [{ text, above: header, line, sheet: at(0).sheet, locate: (offset) => at(offset).location }];
    });
  });
}

export class Reading {
  readonly parts: Part[] = [];
  readonly #byPlace = new Map<string, Part[]>();
  readonly blocks = remember(splitBlocks);
  /** What was read of one file, page or result, in any call. */
  readonly blocksAt = remember((place: string) => (this.#byPlace.get(place) ?? []).flatMap(this.blocks));

  constructor(
    readonly sources: Source[],
    evidence: Evidence[],
  ) {
    const keep = (label: string, kept: HandedQuote) =>
      this.parts.push({ label, place: placeOf(kept.location), kept: upgradeQuote(kept) });
    for (const item of evidence) keep(item.source, item);
    for (const source of sources) {
      for (const quote of source.origin.kind === 'quotes' ? source.origin.quotes : []) keep(source.id, quote);
      for (const passage of splitPassages(source))
        this.parts.push({ label: source.id, place: passage.place.slice(0, MAX_PLACE_CHARS), passage });
    }
    for (const part of this.parts) add(this.#byPlace, part.place, part);
  }

  /** The header of a CSV file or a sheet, for a row that was found or read without it. */
  findHeader({ location, sheet }: Citation): string {
    const [place, line = 0] = [placeOf(location ?? ''), lineOf(location ?? '')];
    if (sheet === undefined && !/\.[ct]sv$/i.test(place)) return '';
    const isAbove = (block: Block) => block.above && block.sheet === sheet && (block.line ?? line) < line;
    return this.blocksAt(place).findLast(isAbove)?.above ?? '';
  }
}
