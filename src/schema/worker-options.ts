import { z } from 'zod';
import { oneOf } from './fields.js';
import { PROVIDERS } from './model.js';
import { modelIdSchema } from './options.js';

export const helperModelsSchema = z.union([modelIdSchema, z.partialRecord(oneOf(PROVIDERS), modelIdSchema)], {
  error: `must be a model's id, or an object of ids by provider (${PROVIDERS.join(', ')})`,
});
/** One model for every run, or one for each provider. */
export type HelperModels = z.input<typeof helperModelsSchema>;
