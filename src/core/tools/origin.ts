import { oneLine } from '../text.js';
import type { Computed, Origin } from './output.js';

/** A quote's location. A reader needs what was asked, and of which files, to judge a value. */
export function callOf(origin: Computed | Extract<Origin, { kind: 'tool' }>): string {
  if (origin.kind === 'tool') return origin.call;
  const { tool, asked, files = [] } = origin;
  const names = files.map(({ path, part, as }) => `${path}${part ? `, ${part},` : ''}${as ? ` as ${as}` : ''}`);
  return `${tool} "${oneLine(asked, 1000)}"${files.length > 0 ? ` on ${oneLine(names.join('; '), 400)}` : ''}`;
}
