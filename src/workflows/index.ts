export * from '../temporal/messages.js';
export { doggedMemory } from './memory.js';
export { research } from './research.js';
