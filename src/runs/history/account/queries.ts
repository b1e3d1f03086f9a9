import { shownRows } from '../../../evidence/query-rows.js';
import type { Citation } from '../../../schema/citation.js';
import type { QueryResult, Report } from '../../../schema/report.js';
import { CUT, type Source } from '../../../schema/tool-output.js';

type Found = Omit<QueryResult, 'citations'>;

/** The rows of a computed result, if it is a table. */
export function readQuery({ origin, text }: Source): Found | undefined {
  if (origin.kind !== 'computed' || !/^.*\n\| --- \|/.test(text)) return undefined;
  return { query: origin.asked, ...shownRows(text), ...(text.includes(CUT) && { partial: true }) };
}

/** The tables that a run's queries gave, of which a report keeps those that it cites. */
export class QueryTally {
  private readonly byLabel = new Map<string, Found>();
  /** A quote that a sub-agent handed up has the label of that whole report, so only its location tells its query. */
  private readonly byLocation = new Map<string | null | undefined, Found>();

  add(sources: Source[]): void {
    for (const source of sources) {
      const found = readQuery(source);
      if (found) this.byLabel.set(source.id, found);
    }
  }

  addReport({ queries = [], citations }: Report): void {
    for (const query of queries) {
      for (const number of query.citations) this.byLocation.set(citations[number - 1]?.location, query);
    }
  }

  citedIn(citations: Citation[]): { queries?: QueryResult[] } {
    const cited = new Map<Found, number[]>();
    for (const [index, { source, location, verified }] of citations.entries()) {
      const found = verified && (this.byLabel.get(source) ?? this.byLocation.get(location));
      if (found) cited.set(found, [...(cited.get(found) ?? []), index + 1]);
    }
    return cited.size > 0 ? { queries: Array.from(cited, ([found, citations]) => ({ ...found, citations })) } : {};
  }
}
