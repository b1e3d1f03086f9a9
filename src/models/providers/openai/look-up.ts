import { messageOf } from '../../../platform/causes.js';
import type { LookUp } from '../../provider.js';
import { clientFor } from './index.js';
import type { Endpoint } from './settings.js';

/** Many servers cannot look up a single model. */
export async function listModels(endpoint: Endpoint, timeout: number): Promise<LookUp> {
  const client = clientFor(endpoint);
  const { host } = new URL(client.baseURL);
  return client.models.list({ maxRetries: 0, timeout }).then(
    ({ data }) => ({ host, status: 200, ids: data.map(({ id }) => id) }),
    (error) => ({ host, status: error?.status, cause: messageOf(error) }),
  );
}
