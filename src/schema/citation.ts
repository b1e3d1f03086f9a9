// An answer's evidence. Stored runs hold these, so they can gain optional fields but never change.
import { z } from 'zod';
import { chartSchema } from './chart.js';
import { REVIEWS } from './names.js';

export const rangeSchema = z.object({ from: z.int(), to: z.int() });
/** A part of `answer`, in UTF-16 units. `to` is exclusive. */
export type Range = z.infer<typeof rangeSchema>;

const placeSchema = z.object({
  /** The page or slide, counted from 1 as a viewer counts. */
  page: z.int().optional(),
  /** The sheet and the row, as the spreadsheet program shows them. */
  sheet: z.string().optional(),
  row: z.int().optional(),
  /** The nearest heading above, in a document that has no pages. */
  heading: z.string().optional(),
  /** The text was read from a picture, and may be misread. */
  ocr: z.literal(true).optional(),
  /** The git commit that the text is from. */
  commit: z.string().optional(),
  /** On a commit's message: its date and author. */
  byline: z.string().optional(),
});
/** Where a quote stands in its document, beyond its file or address. */
export type Place = z.infer<typeof placeSchema>;

const fileVersionSchema = z.object({
  path: z.string(),
  /** From `contentHash`. Results of releases before 0.3 have none. */
  hash: z.string().optional(),
});
/** A file under the root, as it was when it was read. */
export type FileVersion = z.infer<typeof fileVersionSchema>;

const chainLinkSchema = z.object({
  numbers: z.array(z.string()),
  /** A place in a source, or an earlier calculation. Null for the user's words. */
  location: z.string().nullable(),
});
/** Where some of the numbers that went into a computed value came from. */
export type ChainLink = z.infer<typeof chainLinkSchema>;

const keptPictureSchema = z.object({
  id: z.string(),
  type: z.enum(['image/png', 'image/jpeg']),
  /** In base64. */
  data: z.string(),
  width: z.int(),
  height: z.int(),
});
/** A small copy of what a model was shown. */
export type KeptPicture = z.infer<typeof keptPictureSchema>;

const provenanceSchema = placeSchema.extend({
  /** The words are a model's reading of the pictures with these ids, or were worked out from one. */
  seen: z.array(z.string()).optional(),
  /** When the page was fetched, for a quote from the web. */
  fetchedAt: z.string().optional(),
  /** The file that holds the quote, or those that its value was worked out from. */
  files: z.array(fileVersionSchema).optional(),
  /** Present, if empty, on every quote of a computed value: the literals that flowed into it. */
  inputs: z.array(z.string()).optional(),
  /** For a computed value: where its inputs came from, and theirs in turn. Ordinary constants are left out. */
  chain: z.array(chainLinkSchema).optional(),
  /** What the call itself put into its result, which is no evidence. */
  typed: z.array(z.string()).optional(),
  /** For a query: what was skipped or assumed in reading its tables. */
  notes: z.array(z.string()).optional(),
  /** The same words stand at these locations too, and the answer does not say which is meant. */
  alsoAt: z.array(z.string()).optional(),
});
/** What a quote keeps of its origin, so that it can be checked and shown after its source has left the conversation. */
export type Provenance = z.infer<typeof provenanceSchema>;

export const citationSchema = provenanceSchema.extend({
  /** The label of the observation that was quoted, as in `S3`. */
  source: z.string(),
  /** `src/tools.ts:31`, a URL, or a tool call. Null when the quote is not verified. */
  location: z.string().nullable(),
  quote: z.string(),
  /** The place that the answer named, of several that hold the words. */
  at: z.string().optional(),
  verified: z.boolean(),
  /** Why the quote is not verified. */
  problem: z.string().optional(),
  /** The source's whole sentence or row around a verified quote. */
  context: z.string().optional(),
  /** Where the quote's words stand in `context`. */
  highlight: rangeSchema.optional(),
  /** For a quote that is not verified: what its label stands for, such as a path. */
  sourceName: z.string().optional(),
  /** For a quote that is not verified: the passage of its source that is most like it. */
  nearest: z.string().optional(),
  /** Under a chart: how many rows it draws, which are all that the query gave. `quote` is their header. */
  rows: z.int().optional(),
  /** Only in a report, and where the files are at hand: one of its `files` is no longer as the run read it. */
  changed: z.literal(true).optional(),
  /** Only in a report: the pictures that `seen` names, as far as history still has them. */
  pictures: z.array(keptPictureSchema).optional(),
  /** Where each of its `[n]` stands in `answer`. `quoteFrom` is the opening quote mark of a `<cite>`. */
  markers: z.array(rangeSchema.extend({ quoteFrom: z.int().optional() })).optional(),
});
export interface Citation extends z.infer<typeof citationSchema> {}

export const statementSchema = z.object({
  text: z.string(),
  /** Where it stands in `answer`. */
  range: rangeSchema,
  /** Citation numbers, from 1. */
  citations: z.array(z.int()),
  /**
   * `quoted`: its quotes are verified and hold its figures. `seen`: the same, but it rests on what a model read from a
   * picture. `unquoted`: no evidence. `flagged`: something fails.
   */
  check: z.enum(['quoted', 'seen', 'unquoted', 'flagged']),
  problem: z.string().optional(),
  /** The helper model's opinion of whether the evidence supports it. */
  review: z.enum(REVIEWS).optional(),
  /** For a chart's block: what to draw in its place, or null if it was refused. */
  chart: chartSchema.nullable().optional(),
});
/** A sentence, list item or table row of the answer. */
export interface Statement extends z.infer<typeof statementSchema> {}

export const sourcePassageSchema = z.object({
  citation: citationSchema,
  /** The lines that the run was shown around the quote, without markup. Null if history no longer has them. */
  text: z.string().nullable(),
  /** Where the quote stands in `text`. Null if it is not there. */
  highlight: rangeSchema.nullable(),
  /** In a CSV, where the delimiters between its cells stand in `text`. */
  edges: z.array(z.int()).optional(),
  /** In a file, the number of the first line of `text`. */
  line: z.int().optional(),
});
/** What a run was shown around one of its quotes. */
export interface SourcePassage extends z.infer<typeof sourcePassageSchema> {}
