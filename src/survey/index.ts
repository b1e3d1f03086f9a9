export { parseColumn, readColumns } from './columns.js';
export { listItems } from './items.js';
export { type ItemJob, type ItemOutcome, type ItemProgress, readItem } from './read-item.js';
