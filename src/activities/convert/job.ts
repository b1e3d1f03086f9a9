/** What a conversion thread is asked to do. */
export type Job = { format: 'pdf'; bytes: Uint8Array };

/** The text of a document, or why it has none. */
export type Outcome = { text: string } | { problem: string };
