// Checks a value and its quotes against one window of an item, with the code that checks a report.
import { QuoteChecker } from '../evidence/citations.js';
import { readEvidence } from '../evidence/figures/evidence.js';
import { Reading } from '../evidence/figures/reading.js';
import { findUnits } from '../evidence/figures/tables.js';
import { isLongEnough } from '../evidence/quotes/attempt.js';
import { remember } from '../evidence/remember.js';
import { claimReader } from '../evidence/statements/claims.js';
import { Grounds } from '../evidence/statements/grounds.js';
import type { Citation } from '../schema/citation.js';
import type { SurveyColumn } from '../schema/survey.js';
import { placeAt } from '../tools/files/hits.js';
import { parseDate } from '../tools/sql/read/dates.js';
import { linesOrigin } from '../workflows/rules/calls/origin.js';
import type { CellValue } from '../workflows/rules/survey/reading.js';
import { head, oneLine } from '../workflows/rules/text.js';
import type { ItemText } from './items.js';
import { loosely, showValue } from './values.js';
import { stretchesAround, type Window } from './windows.js';

/** It reads well in the checks' messages, as in "not in the item word for word". */
const LABEL = 'the item';
const MAX_QUOTE_CHARS = 10_000;
const NAME_REACH = 40;
const MAX_NAME_TRIES = 5;
const NUMERIC_DATE = /(?<![\d/.-])\d\d?([/-])\d\d?\1(?:\d{4}|\d\d)(?![/-]?\d)/g;

const wholeWords = (words: string) =>
  String.raw`(?<![\p{L}\p{N}])${words.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/\s+/g, '\\s+')}(?![\p{L}\p{N}])`;

const withoutSigns = (text: string) => /[\p{L}\p{N}](.*[\p{L}\p{M}\p{N}])?/su.exec(text)?.[0] ?? '';

function isNameIn(value: CellValue, words: string): boolean {
  if ([value].flat().some((entry) => loosely(withoutSigns(String(entry))) === loosely(words))) return true;
  return /\p{Lu}/u.test(words) && new RegExp(wholeWords(words), 'iu').test(showValue(value));
}

const isNear = (one: number, other: number) => Math.abs(one - other) <= Math.abs(one) * 1e-12;

export class Checker {
  readonly #sources = remember(() => {
    const { name, regions } = this.item;
    const lines = stretchesAround(this.item, this.window).flatMap(({ text, line }) =>
      text
        .split('\n')
        .map((content, at) => ({ path: name, line: line + at, place: placeAt(regions, line + at), content })),
    );
    const text = lines.map(({ line, content }) => `${line}\t${content}`).join('\n');
    return [{ id: LABEL, text, origin: linesOrigin(lines, { numbered: true }) }];
  });
  readonly #quotes = remember(() => new QuoteChecker(this.#sources(undefined), []));
  readonly #reading = remember(() => new Reading(this.#sources(undefined), []));

  constructor(
    private readonly item: ItemText,
    private readonly window: Window,
  ) {}

  /**
   * A word or two prove nothing about a sentence. They do prove a value that is those words, such as `Nevada`, and beside
   * a full quote they do no harm, so there they are placed.
   */
  checkQuotes(quotes: string[], { name, question }: SurveyColumn, value: CellValue): Citation[] {
    const claim = `${question} ${name} ${showValue(value)}`;
    const citations = quotes.map((quote) => this.#check(head(quote, MAX_QUOTE_CHARS), claim));
    const hasFullQuote = citations.some(({ verified, quote }) => verified && isLongEnough(quote));
    return citations.map((citation) => {
      const words = withoutSigns(citation.quote);
      if (citation.verified || !words || isLongEnough(words) || !(hasFullQuote || isNameIn(value, words)))
        return citation;
      const placed = this.#place(words, claim);
      return placed ? { ...placed, quote: citation.quote } : citation;
    });
  }

  #check(quote: string, claim: string): Citation {
    const [{ lines: _lines, ...citation } = { source: LABEL, quote, verified: false, location: null }] = this.#quotes(
      undefined,
    ).checkAll([{ text: oneLine(claim, Infinity) }, { source: LABEL, quote }]);
    return citation;
  }

  /** Checks a few words together with their neighbours. */
  #place(words: string, claim: string): Citation | undefined {
    const pattern = wholeWords(words);
    const { text } = this.window;
    let tries = 0;
    for (const { index, 0: found } of text.matchAll(new RegExp(pattern, 'gu'))) {
      const before = text.slice(Math.max(0, index - NAME_REACH), index).replace(/^(.*\n|\S*\s)/s, '');
      const after = text.slice(index + found.length, index + found.length + NAME_REACH).replace(/(\n.*|\s\S*)$/s, '');
      const citation = this.#check(before + found + after, claim);
      const { context = '', highlight = { from: 0 } } = citation;
      const inside = new RegExp(pattern, 'u').exec(context.slice(highlight.from));
      if (inside) {
        const from = highlight.from + inside.index;
        return { ...citation, highlight: { from, to: from + inside[0].length } };
      }
      if (++tries === MAX_NAME_TRIES) break;
    }
    return undefined;
  }

  /** What the verified quotes do not bear out of a value's figures. A choice's words are the user's. */
  figureFaults(value: CellValue, column: SurveyColumn, citations: Citation[]): string[] {
    if (typeof value === 'number') return this.#numberFaults(value, column, citations);
    if (typeof value === 'boolean' || value === null || column.choices) return [];
    const faults = [value].flat().flatMap((entry) => this.#unsupported(oneLine(entry, Infinity), column, citations));
    return faults.length === 0 && column.type === 'date' ? this.#dateFaults(String(value), citations) : faults;
  }

  #unsupported(text: string, { name, type }: SurveyColumn, citations: Citation[]): string[] {
    const lead = `${name.replace(/[`|]/g, ' ')}: `;
    const month = type === 'date' && /^\d{4}-\d\d$/.test(text) && new Date(text);
    const answer =
      lead + (month ? month.toLocaleDateString('en', { month: 'long', year: 'numeric', timeZone: 'UTC' }) : text);
    const piece = { kind: 'sentence', from: 0, to: answer.length } as const;
    const { figures, scopeOf } = claimReader({ answer, markers: [], mentions: [] })(piece, true);
    const claims = figures.filter(({ from }) => from >= lead.length);
    if (claims.length === 0) return [];
    const numbers = citations.map((_, index) => index + 1);
    const unsupported = new Grounds(citations, this.#reading(undefined), []).findUnsupported(
      claims,
      [],
      numbers,
      scopeOf,
    );
    const faults = unsupported.map(({ claim: { from, to, whole, moment }, reason = 'is not in its quotes' }) => {
      return `the figure ${moment?.written ?? whole ?? answer.slice(from, to)} ${reason}`;
    });
    return [...new Set(faults)];
  }

  /** A sentence may round, and a cell may not. The column can ask for a share or for millions. */
  #numberFaults(value: number, { name, question }: SurveyColumn, citations: Citation[]): string[] {
    const scales = [1, ...findUnits(`${name} (${question})`).map(({ factor }) => factor)];
    const holds = citations
      .flatMap((citation) => readEvidence(citation, this.#reading(undefined)))
      .some(({ values, falls, kind }) =>
        values.some((real) => {
          const sizes =
            real.unit?.family === 'percent'
              ? [real.value, real.value / 100]
              : scales.map((scale) => real.value / scale);
          return kind !== 'hint' && sizes.some((size) => isNear(size, value) || (falls && isNear(-size, value)));
        }),
      );
    return holds ? [] : [`the figure ${value} is not in its quotes`];
  }

  /** 03/04/2024 bears out two dates, unless the item's other dates show its order. */
  #dateFaults(date: string, citations: Citation[]): string[] {
    const datesIn = (text: string) =>
      (text.match(NUMERIC_DATE) ?? []).map((written) => ({ written, ...parseDate(written) }));
    const quoted = citations.map(({ context, quote }) => context ?? quote).join('\n');
    const open = datesIn(quoted).find(({ dmy, mdy }) => dmy && mdy && dmy !== mdy && [dmy, mdy].includes(date));
    if (!open) return [];
    const rest = citations.map((citation) => ({ ...citation, context: citation.context?.replace(NUMERIC_DATE, ' ') }));
    if (this.#unsupported(date, { name: 'Date', question: '', type: 'date' }, rest).length === 0) return [];
    const orders = new Set(
      datesIn(this.item.text).flatMap(({ dmy, mdy }) => (!dmy === !mdy ? [] : dmy ? 'dmy' : 'mdy')),
    );
    const [order] = orders;
    if (!order || orders.size > 1)
      return [`${open.written} can be ${open.dmy} or ${open.mdy}, and the item does not show which`];
    return open[order] === date ? [] : [`by the item's other dates, ${open.written} is ${open[order]}`];
  }
}
