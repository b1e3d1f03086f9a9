import type { SearchResult } from '../../models/provider.js';
import type { BuiltInContext, HelperUse } from '../define.js';

export interface SearchEngine {
  helperUse?: HelperUse;
  /** `domains` is passed on as a wish. The caller enforces it. */
  search(query: string, domains: string[] | undefined, context: BuiltInContext): Promise<SearchResult[]>;
}
