export { doggedMemory } from './memory.js';
export * from './messages.js';
export { doggedNotify } from './notify.js';
export { research } from './research.js';
export { doggedSurveyPage, doggedSurveyShard } from './survey/shard.js';
export { survey } from './survey/survey.js';
