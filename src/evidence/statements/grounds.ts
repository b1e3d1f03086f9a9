import type { Citation } from '../../schema/citation.js';
import { readEvidence, readPlace, readResult } from '../figures/evidence.js';
import { type Figure, isPercent } from '../figures/read.js';
import { placeOf, type Reading } from '../figures/reading.js';
import { type Clash, FigurePool, findSupport } from '../figures/support.js';
import { allowScales, findUnits, readPassage } from '../figures/tables.js';
import { upgrade } from '../older-origins.js';
import { remember } from '../remember.js';
import type { Marker } from '../render-answer.js';
import { Tables } from './cells.js';
import { Commits } from './commits.js';
import { mixUpFinder } from './mix-ups.js';
import type { Scope } from './scope.js';

/** A quote this short that holds a scale, such as "in millions of euros", gives the units of a statement's others. */
const MAX_CAPTION_CHARS = 200;

const CLASHES: Record<Clash, string> = {
  unit: 'has another unit or scale in its evidence',
  currency: 'has another currency in its evidence',
  direction: 'has another direction in its evidence',
  bound: 'has another bound in its evidence',
};

/** A claim that has no ground. It has a `reason` if its number is in the evidence, and something else is wrong. */
export interface Unsupported {
  claim: Figure;
  reason?: string;
}

/** Figures from one file, page or result. With `isUnquoted`, only the rows that a statement names count. */
interface Ground {
  pool: FigurePool;
  place?: string;
  isUnquoted?: true;
  findMixUp?: ReturnType<typeof mixUpFinder>;
}

/** What the figures of a statement can rest on: its own quotes, the results that they are from, and the user's words. */
export class Grounds {
  readonly #asked: FigurePool;
  readonly #tables = new Tables();
  readonly commits: Commits;
  readonly #figures = remember((citation: Citation) =>
    readEvidence(citation, this.reading, this.commits.header(citation)),
  );
  readonly #pool = remember((citation: Citation) => new FigurePool(this.#figures(citation)));
  readonly #mixUps = remember((citation: Citation) =>
    mixUpFinder(citation.context ?? citation.quote, this.#figures(citation)),
  );
  readonly #place = remember((citation: Citation) => new FigurePool(readPlace(citation, this.reading)));
  readonly #everything = remember(() => new FigurePool(this.citations.flatMap(this.#figures)));
  readonly #result = remember((label: string) => {
    const source = this.reading.sources.find(({ id }) => id === label);
    const { origin, text = '' } = source ? upgrade(source) : {};
    return new FigurePool(
      origin?.kind === 'computed'
        ? readResult(text, this.citations.find((each) => each.source === label && each.verified) ?? {})
        : [],
    );
  });

  constructor(
    readonly citations: Citation[],
    readonly reading: Reading,
    asked: string[],
  ) {
    this.commits = new Commits(reading.sources, citations, asked);
    this.#asked = new FigurePool(asked.flatMap(readPassage));
  }

  /** The claims that have no ground. A heading, which carries no footnotes, may rest on `all` the answer's evidence. */
  findUnsupported(
    claims: Figure[],
    markers: Marker[],
    numbers: number[] | 'all',
    scopeOf: (claim: Figure) => Scope,
  ): Unsupported[] {
    if (claims.every(({ kind }) => kind === 'hint')) return [];
    const namesPlace = claims.some(({ label }) => label?.startsWith('place '));
    const grounds = numbers === 'all' ? [{ pool: this.#everything(undefined) }] : this.#ownGrounds(numbers, namesPlace);
    const quotations = markers.filter(({ quoteFrom }) => quoteFrom !== undefined);
    let next = 0;
    return claims.flatMap((claim) => {
      while ((quotations[next]?.from ?? Infinity) <= claim.from) next++;
      if (claim.kind === 'hint') return [];
      return this.#judge(claim, grounds, remember(scopeOf), this.#isQuoted(claim, quotations[next])) ?? [];
    });
  }

  #judge(
    claim: Figure,
    grounds: Ground[],
    scopeOf: (claim: Figure) => Scope,
    isQuoted: boolean,
  ): Unsupported | undefined {
    let misplaced: string | undefined;
    let clash: Clash | undefined;
    for (const { pool, place, isUnquoted, findMixUp } of grounds) {
      const support = findSupport(claim, [pool]);
      if (!isUnquoted) clash ??= support.clash;
      for (const found of support.found) {
        if (isUnquoted && !(found.cell && this.#tables.namesRow(found.cell, scopeOf(claim)))) continue;
        if (place === undefined || (isQuoted && !found.cell)) return undefined;
        const fault = found.cell
          ? this.#tables.findMisplacement(claim, found, scopeOf(claim), this.reading.blocksAt(place))
          : findMixUp?.(found, scopeOf(claim));
        if (!fault) return undefined;
        misplaced ??= fault;
      }
    }
    if (misplaced) return { claim, reason: misplaced };
    const pools = [this.#asked, ...grounds.flatMap(({ pool, isUnquoted }) => (isUnquoted ? [] : pool))];
    // The parts of a date or a list can stand in different quotes. The user's figure is good where no quote says otherwise.
    if (!clash && (isQuoted || findSupport(claim, pools).found.length > 0)) return undefined;
    if (claim.odds && findSupport(claim.odds, pools).found.some(({ values }) => isPercent(values[0]))) return undefined;
    const hasItsLike = ({ labels, moments }: FigurePool) =>
      (claim.label && labels.has(claim.label)) || (claim.moment && moments.has(claim.moment.kind));
    const isName = claim.kind === 'name' && !pools.some(hasItsLike);
    return isName ? undefined : { claim, reason: clash && CLASHES[clash] };
  }

  #ownGrounds(numbers: number[], namesPlace: boolean): Ground[] {
    const own = numbers.flatMap((number) => this.citations[number - 1] ?? []).filter(({ verified }) => verified);
    const captions = own.length > 1 ? own.filter(({ quote }) => quote.length <= MAX_CAPTION_CHARS) : [];
    const units = [
      ...new Map(captions.flatMap(({ quote }) => findUnits(quote)).map((unit) => [unit.factor, unit])).values(),
    ];
    return own.flatMap((citation): Ground[] => {
      const place = placeOf(citation.location ?? '');
      const pool = units.length ? new FigurePool(allowScales(this.#figures(citation), units)) : this.#pool(citation);
      const rest = citation.inputs ? [{ pool: this.#result(citation.source), place, isUnquoted: true as const }] : [];
      return [
        { pool, place, findMixUp: this.#mixUps(citation) },
        ...rest,
        ...(namesPlace ? [{ pool: this.#place(citation) }] : []),
      ];
    });
  }

  /** A figure inside a quotation is the source's own, unless the quotation stops in the middle of it. */
  #isQuoted(claim: Figure, marker: Marker | undefined): boolean {
    if (marker?.quoteFrom === undefined || claim.from < marker.quoteFrom || claim.to > marker.from) return false;
    const citation = this.citations[(marker.number ?? 0) - 1];
    if (!citation?.verified) return true;
    if (citation.inputs) return false;
    const { from: start = -1, to: end = -1 } = citation.highlight ?? {};
    const splits = (edge: number) => this.#figures(citation).some(({ from, to }) => from < edge && edge < to);
    const isFirst = claim.from <= marker.quoteFrom + '“'.length;
    const isLast = claim.to >= marker.from - '” '.length;
    return !(isFirst && splits(start)) && !(isLast && splits(end));
  }
}
