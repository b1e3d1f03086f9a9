// Stored runs hold these, so they can gain optional fields but never change.
import { z } from 'zod';

export const chartSchema = z.object({
  mark: z.enum(['bar', 'line', 'point', 'area']),
  title: z.string(),
  /** The names of the query's columns. `y` holds numbers, and `color` tells series apart. */
  x: z.string(),
  y: z.string(),
  color: z.string().optional(),
  /** Every row of the query, with its values as it gave them. */
  rows: z.array(z.object({ x: z.string(), y: z.string().nullable(), color: z.string().optional() })),
});
/** A chart that code can draw. */
export interface Chart extends z.infer<typeof chartSchema> {}
