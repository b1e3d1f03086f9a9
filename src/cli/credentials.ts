export { requireCredentials } from '../activities/model/providers/anthropic/index.js';
