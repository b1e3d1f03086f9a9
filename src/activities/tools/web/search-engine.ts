import type { BuiltInContext, HelperUse } from '../define.js';

export interface SearchResult {
  title: string;
  url: string;
  /** Words of the page, as the engine gave them. May be empty. */
  snippet: string;
}

/** @internal */
export interface SearchEngine {
  helperUse?: HelperUse;
  /** `domains` is passed on as a wish. The caller enforces it. */
  search(query: string, domains: string[] | undefined, context: BuiltInContext): Promise<SearchResult[]>;
}
