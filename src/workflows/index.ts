export { doggedMemory } from './memory.js';
export * from './messages.js';
export { research } from './research.js';
