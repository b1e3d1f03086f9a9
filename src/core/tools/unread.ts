/** Why a report lists a file that a search went ahead without. A later search can make up for it. */
export const NOT_READY = 'not yet converted or indexed when the folder was searched';
