// What the git tools showed of each commit, which a statement that quotes the commit may repeat.

import type { Citation } from '../../schema/citation.js';
import type { Source } from '../../schema/tool-output.js';
import { readLines } from '../../workflows/rules/calls/origin.js';
import { upgrade } from '../older-origins.js';

const SHORT_ID = 10;

/** Seven or more hexadecimal digits, with both a letter and a numeral among them. */
export const COMMIT_ID = String.raw`\b(?=\d{0,39}[a-f])(?=[a-f]{0,39}\d)[\da-f]{7,40}\b`;
const IDS = new RegExp(COMMIT_ID, 'g');

export class Commits {
  readonly #headers = new Map<string, string>();
  #ids?: Set<string>;

  constructor(
    private readonly sources: Source[],
    private readonly citations: Citation[],
    private readonly asked: string[],
  ) {
    for (const { origin, text } of sources.map(upgrade)) {
      const regions = origin.kind === 'lines' ? readLines(origin, text).flatMap(({ regions }) => regions) : [];
      for (const { commit, byline } of regions)
        if (commit && byline) this.#headers.set(commit.slice(0, SHORT_ID), byline);
    }
  }

  /** The date and author of the commit that a quote is from. */
  header({ commit }: Citation): string | undefined {
    return commit && this.#headers.get(commit.slice(0, SHORT_ID));
  }

  /** The ids in a statement that nothing has shown. */
  findInvented(statement: string): string[] {
    return (statement.match(IDS) ?? []).filter((id) => !this.#known().has(id.slice(0, SHORT_ID)));
  }

  /** Each id as it can be abbreviated. */
  #known(): Set<string> {
    if (this.#ids) return this.#ids;
    const quoted = this.citations.flatMap(({ commit, context, location }) => [commit, context, location]);
    const texts = [...this.sources.map(({ text }) => text), ...quoted, ...this.asked];
    const ids = texts.flatMap((text) => text?.match(/(?<![\da-f])[\da-f]{7,10}/g) ?? []);
    this.#ids = new Set(ids.flatMap((id) => [7, 8, 9, SHORT_ID].map((length) => id.slice(0, length))));
    return this.#ids;
  }
}
