export * from '../temporal/messages.js';
export { doggedMemory } from './memory.js';
export { doggedNotify } from './notify.js';
export { research } from './research.js';
