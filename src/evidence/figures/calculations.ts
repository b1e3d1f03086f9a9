// A computed value is only as good as its inputs. A quote of one is verified only if each number that went into it came
// from a source, from the user, or from an earlier result that is sound. So nothing unsound is ever kept or handed up.

import type { ChainLink, Citation, Provenance } from '../../schema/citation.js';
import type { Computed } from '../../schema/tool-output.js';
import { callOf } from '../../workflows/rules/calls/origin.js';
import { head, oneLine, plural } from '../../workflows/rules/text.js';
import type { CheckedCitation } from '../evidence.js';
import { upgrade } from '../older-origins.js';
import { remember } from '../remember.js';
import { isRounding, type Operand, readArithmetic, sizeOf } from './arithmetic.js';
import { readResult } from './evidence.js';
import { type Figure, isPercent, readFigures } from './read.js';
import { type Part, placeOf, type Reading } from './reading.js';
import { add } from './support.js';
import { readPassage } from './tables.js';

/** Where a number stands. The user's words have no location. */
interface Occurrence {
  location: string | null;
  figure: Figure;
  /** For an earlier result: what that was made from. */
  chain?: ChainLink[];
  seen?: string[];
}

type Trace = Pick<Provenance, 'chain' | 'typed' | 'seen'> & { problem?: string };

const MAX_LINKS = 12;
const MAX_LINK_CHARS = 200;
const LISTED_NUMBERS = 5;
/** A literal of this many words is a statement, and no longer a row's label. */
const PHRASE_WORDS = 3;
const LINE_COUNT = /^\W*(\d+) *- *(\d+)\W*\+ *1\W*$/;

const keyOf = (size: number) => Number(size.toPrecision(12));
const splitWords = (text: string) =>
  (text.toLowerCase().match(/\p{L}+|\d+(?:\.\d+)?/gu) ?? []).map((word) =>
    /^\d/.test(word) ? `${Number(word)}` : word,
  );

/** The ways to type a figure: 4.2 million as 4.2, 4200 or 4200000, and 15% as 15, 0.15, 1.15 or 0.85. */
function spellings({ values, scale, pieces = [] }: Figure): number[] {
  const sizes = values.flatMap((each) => {
    const size = Math.abs(each.value);
    if (isPercent(each)) return [size, size / 100, 1 + size / 100, 1 - size / 100];
    const factor = scale?.factor ?? 1;
    return [1, 1e3, 1e6, 1e9, factor].flatMap((unit) => (unit <= factor || size >= 100 * unit ? size / unit : []));
  });
  return [...new Set([...sizes.map(keyOf), ...pieces.flatMap(spellings)])];
}

/** Whether a quote says only what the query itself put into the result. */
function isTyped(quote: string, typed: string[]): boolean {
  const literals = typed.map(splitWords);
  const known = new Set(literals.flat());
  const quoted = ` ${splitWords(quote).join(' ')} `;
  const isFound = (cell: string[]) =>
    cell.some((word) => /^\d/.test(word) && !known.has(word)) ||
    (cell.length > 0 && !cell.some((word) => known.has(word)));
  const hasPhrase = literals.some((words) => words.length >= PHRASE_WORDS && quoted.includes(` ${words.join(' ')} `));
  return known.size > 0 && (hasPhrase || !quote.split('|').map(splitWords).some(isFound));
}

/** One link for each place, the user's first, since a sub-agent's parent must trace those again. */
function joinLinks(links: ChainLink[]): ChainLink[] {
  const byPlace = new Map<string | null, string[]>([[null, []]]);
  for (const { location, numbers } of links) for (const number of numbers) add(byPlace, location, number);
  const joined = [...byPlace].flatMap(([location, numbers]) =>
    numbers.length ? { numbers: [...new Set(numbers)], location: location && head(location, MAX_LINK_CHARS) } : [],
  );
  const rest = joined.splice(joined.length > MAX_LINKS ? MAX_LINKS - 1 : MAX_LINKS);
  const numbers = [...new Set(rest.flatMap((link) => link.numbers))];
  return rest.length ? [...joined, { numbers, location: plural(rest.length, 'other place') }] : joined;
}

/** Gives each quote of a computed value its chain, or fails it. */
export function vetComputed(citations: CheckedCitation[], reading: Reading, asked: string[]): CheckedCitation[] {
  const calculations = new Calculations(reading, asked, citations);
  return citations.map((citation) => calculations.vet(citation));
}

class Calculations {
  readonly #cited: Set<string | null>;
  /** The very lines that the answer quotes from a text. */
  readonly #quoted: Set<string | null>;
  readonly #order: Map<string, number>;
  readonly #computed = remember((label: string) => {
    const source = this.reading.sources[this.#order.get(label) ?? -1];
    const { origin, text = '' } = source ? upgrade(source) : {};
    return origin?.kind === 'computed' ? { origin, text, trace: this.#trace(origin, text, label) } : undefined;
  });
  /** The numbers of everything that was not computed, by size. */
  readonly #read = remember(() => {
    const index = new Map<number, Occurrence[]>();
    const noted = new Set<string>();
    const note = (figure: Figure, location: string | null, text: string, seen?: string[]) => {
      const key = `${location} ${figure.from} ${head(text, 40)}`;
      if (!noted.has(key)) for (const size of spellings(figure)) add(index, size, { location, figure, seen });
      noted.add(key);
    };
    for (const part of this.reading.parts.filter((each) => !isComputed(each))) {
      // A tool may answer with what it was given.
      const isCall = this.reading.sources[this.#order.get(part.label) ?? -1]?.origin.kind === 'tool';
      const given = isCall ? readFigures(part.place).map(({ values }) => values[0]?.value) : [];
      for (const { above, text, locate } of this.reading.blocks(part))
        for (const figure of readPassage(above + text))
          if (figure.from >= above.length && !given.includes(figure.values[0]?.value))
            note(
              { ...figure, from: figure.from - above.length },
              locate(figure.from - above.length),
              text,
              provenanceOf(part)?.seen,
            );
    }
    for (const text of this.asked) for (const figure of readPassage(text)) note(figure, null, text);
    return index;
  });
  /** The figures of a sound result. */
  readonly #results = remember(({ label, kept }: Part): Occurrence[] => {
    const { origin, text = kept?.context ?? kept?.quote ?? '', trace } = (!kept && this.#computed(label)) || {};
    const { chain, typed, seen, problem } = trace ?? this.#retrace(kept ?? {}, label);
    const location = origin ? callOf(origin) : (kept?.location ?? '');
    const figures = problem ? [] : readResult(text, { inputs: origin?.inputs ?? kept?.inputs, chain, typed });
    return figures.map((figure) => ({ location, figure, chain, seen }));
  });

  constructor(
    readonly reading: Reading,
    readonly asked: string[],
    citations: Citation[],
  ) {
    this.#cited = new Set(citations.flatMap(({ location }) => (location ? [location, placeOf(location)] : [])));
    this.#quoted = new Set(
      citations.flatMap(({ location, seen }) => (location && !seen && /:\d+$/.test(location) ? location : [])),
    );
    this.#order = new Map(reading.sources.map(({ id }, index) => [id, index]));
  }

  vet(citation: CheckedCitation): CheckedCitation {
    const { source, quote, at, verified, inputs, context = quote, highlight } = citation;
    if (!verified || !inputs) return citation;
    const { problem, chain, typed, seen } = this.#computed(source)?.trace ?? this.#retrace(citation, source);
    const isEcho = isTyped(highlight ? context.slice(highlight.from, highlight.to) : quote, typed ?? []);
    if (!problem && !isEcho)
      return { ...citation, ...(chain && { chain }), ...(typed?.length && { typed }), ...(seen?.length && { seen }) };
    const echo = `these words were typed into ${source}, so they are no evidence: quote only what it worked out`;
    return { source, quote, ...(at && { at }), verified: false, location: null, problem: problem ?? echo };
  }

  #trace(origin: Computed, text: string, label: string): Trace {
    const { inputs = [], files, call } = origin;
    // A result of an earlier release has its expression in quote marks.
    const asked = call ? origin.asked.replace(/^"|"(?: on .*)?$/gs, '') : origin.asked;
    const hasTables = files !== undefined && (files.length > 0 || call !== undefined);
    const { operands, typed } = readArithmetic(asked, inputs, hasTables);
    const { links, seen: more = [], problem } = this.#findInputs(operands, label);
    const seen = [...new Set([...(origin.seen ?? []), ...more])];
    const lines = this.#findLines(asked);
    if (lines && (problem || lines.isCited)) return { chain: [lines.link] };
    if (problem) return { problem };
    if (!hasTables && !links.length && origin.inputs)
      return { problem: `${label} was worked out from nothing that a source gave` };
    // `12 * 1` must not free a figure of its unit and its cell.
    const [only, ...others] = new Set(links.flatMap(({ numbers }) => numbers).slice(0, operands.length));
    const same = !hasTables && only && !others.length ? [only] : [];
    const shown = new Set(splitWords(text));
    const isShown = (literal: string) =>
      splitWords(literal.replace(/^[\d._e+-]+$/, (number) => `${sizeOf(number)}`)).some((word) => shown.has(word));
    return { chain: joinLinks(links), seen, typed: [...new Set([...typed, ...same])].filter(isShown) };
  }

  /** What a sub-agent had from its question, its parent typed. A quote that has no chain was kept by an earlier release. */
  #retrace({ chain, typed, seen = [] }: Provenance, label: string): Trace {
    const [first, ...others] = chain ?? [];
    if (first?.location !== null) return { chain, typed, seen };
    const {
      links,
      seen: more = [],
      problem,
    } = this.#findInputs(
      first.numbers.map((number) => ({ anyOf: [number], times: 1, isEnd: true })),
      label,
    );
    return { chain: joinLinks([...links, ...others]), typed, seen: [...new Set([...seen, ...more])], problem };
  }

  /** `19 - 10 + 1` may count the lines of a list. */
  #findLines(asked: string) {
    const [last = 0, first = 0] = LINE_COUNT.exec(asked)?.slice(1).map(Number) ?? [];
    const shown = this.reading.parts.filter(
      ({ passage }) =>
        passage?.line && passage.line <= first && first < last && last < passage.line + passage.text.split('\n').length,
    );
    const cited = shown.find(({ place }) => this.#cited.has(place));
    const place = (cited ?? shown.at(-1))?.place;
    return (
      place && {
        link: { numbers: [`lines ${first} to ${last}`], location: `${place}:${first}` },
        isCited: Boolean(cited),
      }
    );
  }

  #findInputs(operands: Operand[], label: string): { links: ChainLink[]; seen?: string[]; problem?: string } {
    if (!operands.length) return { links: [] };
    const position = (other: string) => this.#order.get(other) ?? -1;
    const earlier = this.reading.parts.filter((part) => isComputed(part) && position(part.label) < position(label));
    const results = earlier.flatMap(this.#results);
    const find = (literal: string, isEnd = false): Occurrence[] => {
      const size = keyOf(sizeOf(literal));
      const isRounded = ({ value }: { value: number }) =>
        [1, 100, 0.01].some((factor) => isRounding(literal, Math.abs(value) * factor, factor === 1 ? 2 : 3));
      return [
        ...(this.#read(undefined).get(size) ?? []).filter(({ figure }) => isEnd || isAmount(figure)),
        ...results.filter(({ figure }) => spellings(figure).includes(size) || figure.values.some(isRounded)),
      ];
    };
    const found = operands.map(({ anyOf, times, isEnd }) => {
      const options = anyOf.map((number) => ({ number, times, places: find(number, isEnd) }));
      return options.find(({ places }) => places.length >= times) ?? (options[0] as (typeof options)[0]);
    });
    const missing = found.filter(({ places, times }) => places.length < times);
    if (missing.length) return { links: [], problem: describeMissing(label, missing) };

    // A number may stand in many places. The likeliest is cited, or gives the other numbers too, or is the latest.
    const [placed, shared] = [
      ({ location }: Occurrence) => location && placeOf(location),
      new Map<string | null, number>(),
    ];
    for (const place of found.flatMap(({ places }) => [...new Set(places.map(placed))]))
      shared.set(place, (shared.get(place) ?? 0) + 1);
    // One that was read from a picture may be an axis's label in the text too, so it counts as seen unless that is quoted.
    const sureness = ({ location, seen }: Occurrence) => (seen?.length ? 1 : this.#quoted.has(location) ? 2 : 0);
    const hasSeen = found.some(({ places }) => places.some(({ seen }) => seen?.length));
    const rank = (each: Occurrence) =>
      (this.#cited.has(each.location) ? found.length : 0) +
      (shared.get(placed(each)) ?? 0) +
      (each.chain ? 1.5 : 0) -
      (each.location ? 0 : 0.5);
    const chosen = found.flatMap(({ number, times, places }) =>
      places
        .sort((a, b) => (hasSeen && sureness(a) - sureness(b)) || rank(a) - rank(b))
        .slice(-times)
        .map(({ location, chain = [], seen = [] }) => ({ numbers: [number], location, chain, seen })),
    );
    const seen = [...new Set(chosen.flatMap(({ seen }) => seen))];
    return { links: [...chosen, ...chosen.flatMap(({ chain }) => chain)], seen };
  }
}

const provenanceOf = ({ passage, kept }: Part) => passage?.provenance ?? kept;
const isComputed = (part: Part) => provenanceOf(part)?.inputs !== undefined;
/** Not a day, a month, or part of a name or of a page's number. */
const isAmount = ({ kind, whole, label }: Figure) => kind !== 'name' && !whole && label !== 'day' && label !== 'month';

function describeMissing(label: string, missing: { number: string; times: number; places: Occurrence[] }[]): string {
  const numbers = missing.map(({ number, times, places }) => (places.length ? `${number} (${times} times)` : number));
  const list = oneLine([...new Set(numbers)].slice(0, LISTED_NUMBERS).join(', '), 120);
  return `${label} was worked out from ${list}, which no source, sound result or word of the user's gave`;
}
