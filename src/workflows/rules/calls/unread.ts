/** Why a report lists a file that a search went ahead without. A later search can make up for it. */
export const NOT_READY = 'not yet converted or indexed when the folder was searched';

/** A later search of that very path makes up for this. */
export const IGNORED = 'not searched: .gitignore or .ignore lists it';
