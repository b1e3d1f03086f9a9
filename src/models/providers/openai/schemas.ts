// One tool schema that a server rejects fails every call. Each tool still checks its arguments against its own.
import { isObject, type JsonObject, mapSchemas, withoutBrokenReferences } from '../../../schema/json-schema.js';

const NOT_AT_ROOT = ['anyOf', 'oneOf', 'allOf', 'enum', 'const', 'not', '$schema'];

/** What servers that build a grammar, or have a schema type of their own, all take. */
const PORTABLE = new Set(
  'type description properties required additionalProperties items enum anyOf minimum maximum default $ref $defs definitions'.split(
    ' ',
  ),
);
/** What the model needs in order to write a good call, and is told in words instead. */
const DESCRIBED = [
  'format',
  'pattern',
  'minLength',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'minItems',
  'maxItems',
  'prefixItems',
];

const pick = (schema: JsonObject, keep: (keyword: string) => boolean) =>
  Object.fromEntries(Object.entries(schema).filter(([keyword]) => keep(keyword)));

/** OpenAI wants `items` on every array, and Ollama an object for every property. */
function complete(schema: JsonObject): JsonObject {
  const lacksItems = [schema.type].flat().includes('array') && !isObject(schema.items);
  const properties = Object.entries(Object(schema.properties)).map(([name, each]) => [
    name,
    isObject(each) ? each : {},
  ]);
  return {
    ...schema,
    ...(lacksItems && { items: {} }),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
  };
}

function portable({ oneOf, allOf, ...given }: JsonObject): JsonObject {
  const schema: JsonObject = {
    ...(Array.isArray(allOf) && allOf.length === 1 && allOf[0]),
    ...(oneOf !== undefined && { anyOf: oneOf }),
    ...('const' in given && { enum: [given.const] }),
    ...given,
  };
  const rules = pick(schema, (keyword) => DESCRIBED.includes(keyword));
  if (Object.keys(rules).length > 0) schema.description = `${schema.description ?? ''} ${JSON.stringify(rules)}`.trim();
  // Without its first items, a tuple's rule for the rest would cover them too.
  if (schema.prefixItems) delete schema.items;
  if (schema.patternProperties) delete schema.additionalProperties;
  return complete(pick(schema, (keyword) => PORTABLE.has(keyword)));
}

function adapt(schema: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  const root = { properties: {}, ...pick(schema, (keyword) => !NOT_AT_ROOT.includes(keyword)), type: 'object' };
  return withoutBrokenReferences(mapSchemas(root, change));
}

export const schemaForOpenAI = (schema: JsonObject) => adapt(schema, complete);

export const schemaForAnyServer = (schema: JsonObject) => adapt(schema, portable);
