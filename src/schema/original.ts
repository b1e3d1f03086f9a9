import { z } from 'zod';

const boxSchema = z.object({ left: z.number(), top: z.number(), right: z.number(), bottom: z.number() });

export const originalSchema = z.object({
  bytes: z.int(),
  /** It is no longer as the run read it. What follows is of the file as it is now. */
  changed: z.boolean(),
  /** Why it cannot be downloaded. */
  withheld: z.string().optional(),
  /** Why its page or sheet cannot be shown. */
  problem: z.string().optional(),
  /** For a PDF or a picture. `image` is a `data:` address, and `marks` are the quote's lines, in fractions of it. */
  page: z
    .object({
      number: z.int(),
      pages: z.int(),
      image: z.string(),
      width: z.int(),
      height: z.int(),
      marks: z.array(boxSchema),
    })
    .optional(),
  /** For a workbook: the sheet's first rows, and those around the quote. Rows and columns with nothing in them are left out. */
  sheet: z
    .object({ rows: z.array(z.object({ row: z.int(), cells: z.array(z.string()) })), lastRow: z.int() })
    .optional(),
});
/** A file that a run read, as it is on the server's disk. */
export interface Original extends z.infer<typeof originalSchema> {}
