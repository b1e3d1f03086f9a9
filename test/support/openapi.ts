import { Ajv2020 } from 'ajv/dist/2020.js';
import { describeApi } from '../../src/console/routes/openapi.js';
import { mapSchemas } from '../../src/schema/json-schema.js';

/** The description as it is served. */
export const API = JSON.parse(JSON.stringify(describeApi()));

// It leaves room for the fields of later releases. Those of this one must all be in it.
const closed = Object.entries(API.components.schemas).map(([name, schema]) => [
  name,
  mapSchemas(schema, (each) => (each.properties ? { ...each, additionalProperties: false } : each)),
]);
const ajv = new Ajv2020({ strict: false }).addSchema({ components: { schemas: Object.fromEntries(closed) } }, 'api');

/** Returns the value. Throws unless, as JSON, it fits the named schema and has no other field. */
export function described(name, value) {
  if (ajv.validate(`api#/components/schemas/${name}`, JSON.parse(JSON.stringify(value)))) return value;
  const problems = ajv.errors.map(({ instancePath, message, params }) => [instancePath, message, params]);
  throw new Error(`OpenAPI's ${name} does not fit: ${JSON.stringify(problems)}`);
}

/** The name of the schema that the description gives for a reply. */
export function replyName(method, url, status) {
  const isAsked = (path) => new RegExp(`^${path.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`).test(url);
  const responses = API.paths[Object.keys(API.paths).find(isAsked)]?.[method]?.responses;
  if (status >= 400) return 'Error';
  return Object.values(responses[status].content)[0].schema.$ref.split('/').at(-1);
}
