export { isObject, type JsonObject } from '../../../core/json-schema.js';
