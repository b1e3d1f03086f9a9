import type { Unread } from '../../../schema/report.js';
import { oneLine } from '../text.js';

/** Why a report lists a file that a search went ahead without. A later search can make up for it. */
export const NOT_READY = 'not yet converted or indexed when the folder was searched';

/** A later search of that very path makes up for this. */
export const IGNORED = 'not searched: .gitignore or .ignore lists it';

/** A later look at each of them makes up for this. */
export const unseen = (source: string, figures: string[]): Unread => ({
  source,
  reason: oneLine(`figures that were not looked at: ${figures.join(', ')}`, 300),
  figures,
});
