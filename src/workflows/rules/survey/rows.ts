// Rows as history holds them, and as a report shows them.

import type { Citation } from '../../../schema/citation.js';
import { type Item, itemName, type Proof, type ReadCell, type ReadRow } from './reading.js';

export function unreadRow(reason: string, columnCount: number): ReadRow {
  const cells = Array.from(
    { length: columnCount },
    (): ReadCell => ({ value: null, check: 'unknown', problem: reason }),
  );
  return { status: 'unreadable', reason, cells };
}

export const quoteOf = ({ quote, context = '', highlight }: Proof) =>
  quote ?? context.slice(highlight?.from, highlight?.to);

export function citationsOf(
  item: Pick<Item, 'path' | 'row'>,
  { version }: Pick<ReadRow, 'version'>,
  { proofs = [] }: ReadCell,
): Citation[] {
  const { path, row } = item;
  const source = itemName(item);
  return proofs.map(({ line, ...proof }) => {
    const quoted = { source, ...proof, quote: quoteOf(proof) };
    if (proof.problem) return { ...quoted, verified: false, location: null, sourceName: source };
    const files = [{ path, hash: version }];
    return { ...quoted, verified: true, location: `${path}:${row ?? line}`, ...(row !== undefined && { row }), files };
  });
}
