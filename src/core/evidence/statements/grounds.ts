import type { Citation } from '../../run/result.js';
import type { Source } from '../../tools/output.js';
import { readEvidence, readPassage, readResult } from '../figures/evidence.js';
import type { Figure } from '../figures/read.js';
import { FigurePool } from '../figures/support.js';
import { applyUnits, findUnits } from '../figures/units.js';
import { upgrade } from '../older-origins.js';
import { remember } from '../remember.js';
import type { Marker, Rendered } from '../render-answer.js';
import { Commits } from './commits.js';

/** A quote this short that holds a scale, such as "in millions of euros", gives the units of a statement's others. */
const MAX_CAPTION_CHARS = 200;

/** What the figures of an answer can rest on: its quotes, the calculations that it cites, and the user's words. */
export class Grounds {
  readonly #asked: FigurePool;
  /** The figures of each cited `calculate` or `sql` result, by its label. */
  readonly #results = new Map<string, FigurePool>();
  readonly #calculated: FigurePool;
  readonly #computed: FigurePool;
  #everything?: FigurePool;
  readonly commits: Commits;
  readonly #figures = remember((citation: Citation) => readEvidence(citation, this.commits.header(citation)));
  readonly #pool = remember((citation: Citation) => new FigurePool(this.#figures(citation)));

  constructor(
    { mentions }: Rendered,
    readonly citations: Citation[],
    sources: Source[],
    asked: string[],
  ) {
    this.commits = new Commits(sources, citations, asked);
    this.#asked = new FigurePool(asked.flatMap(readPassage));
    const verified = citations.filter(({ verified }) => verified);
    const cited = new Set([...verified.map(({ source }) => source), ...mentions.flatMap(({ labels }) => labels)]);
    const results = verified
      .filter(({ inputs }) => inputs)
      .map((citation) => ({ files: citation.files, figures: this.#figures(citation) }));
    for (const source of sources.filter(({ id }) => cited.has(id))) {
      const { origin, text } = upgrade(source);
      if (origin.kind !== 'computed') continue;
      const figures = readResult(text, origin.inputs ?? []);
      this.#results.set(source.id, new FigurePool(figures));
      results.push({ files: origin.files, figures });
    }
    this.#computed = new FigurePool(results.flatMap(({ figures }) => figures));
    this.#calculated = new FigurePool(results.flatMap(({ files, figures }) => (files ? [] : figures)));
  }

  /** The claims that have no ground. A heading, which carries no footnotes, may rest on `all` the answer's evidence. */
  findUnsupported(claims: Figure[], markers: Marker[], numbers: number[] | 'all'): Figure[] {
    if (!claims.length) return [];
    const pools = [this.#asked, ...(numbers === 'all' ? this.#allPools() : this.#ownPools(numbers))];
    const quotations = markers.filter(({ quoteFrom }) => quoteFrom !== undefined);
    let next = 0;
    return claims.filter((claim) => {
      while ((quotations[next]?.from ?? Infinity) <= claim.from) next++;
      return !this.#isQuoted(claim, quotations[next]) && !FigurePool.isSupported(claim, pools);
    });
  }

  #allPools(): FigurePool[] {
    this.#everything ??= new FigurePool(this.citations.flatMap(this.#figures));
    return [this.#everything, this.#computed];
  }

  #ownPools(numbers: number[]): FigurePool[] {
    const own = numbers.flatMap((number) => this.citations[number - 1] ?? []).filter(({ verified }) => verified);
    const units = own.flatMap(({ quote }) =>
      quote.length <= MAX_CAPTION_CHARS && own.length > 1 ? findUnits(quote) : [],
    );
    const distinct = [...new Map(units.map((unit) => [unit.factor, unit])).values()];
    return [
      ...(distinct.length ? [new FigurePool(applyUnits(own.flatMap(this.#figures), distinct))] : own.map(this.#pool)),
      ...new Set(own.flatMap(({ source }) => this.#results.get(source) ?? [])),
      // A query's many rows hold many figures by chance, so they do not excuse one that disagrees with its own quote.
      numbers.length ? this.#calculated : this.#computed,
    ];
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
