/** What a conversion thread is asked to do. `charset` is the one that the server declared. */
export type Job =
  | { format: 'pdf'; bytes: Uint8Array }
  | { format: 'html' | 'xml' | 'text'; bytes: Uint8Array; url: string; charset?: string };

/** The text of a document, or why it has none. */
export type Outcome = { text: string } | { problem: string };

export const MAX_TEXT_CHARS = 30_000_000;
