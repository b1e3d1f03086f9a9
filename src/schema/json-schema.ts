// The one walker of JSON Schemas: which keywords hold schemas, and where a reference leads.

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Each holds a schema or a list of them. */
const HOLDERS = new Set(
  `allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems contains
  additionalProperties unevaluatedProperties propertyNames`.split(/\s+/),
);
/** Each holds schemas by name. */
const MAPS = new Set(['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas', 'dependencies']);

/** Applies `change` to a schema and to every schema in it, but never to data such as a default. */
export function mapSchemas<Schema>(schema: Schema, change: (schema: JsonObject) => JsonObject): Schema {
  const inner = (value: unknown) => mapSchemas(value, change);
  if (Array.isArray(schema)) return schema.map(inner) as Schema;
  if (!isObject(schema)) return schema;
  const entries = Object.entries(change(schema)).map(([keyword, value]) => {
    if (MAPS.has(keyword) && isObject(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, inner(each)]))];
    }
    return [keyword, HOLDERS.has(keyword) ? inner(value) : value];
  });
  return Object.fromEntries(entries);
}

/** Undefined for a reference to nothing, or to another document. */
function referredTo(reference: unknown, root: object): unknown {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  const keys = reference.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.slice(1).reduce<unknown>((node, key) => Object(node)[key], root);
}

/** A broken reference then allows any value. */
export function withoutBrokenReferences(root: JsonObject): JsonObject {
  return mapSchemas(root, ({ $ref, ...rest }) => (referredTo($ref, root) === undefined ? rest : { $ref, ...rest }));
}

export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The other schemas that apply to the same value. It must fit all of `parts`, and one of each list of `choices`. */
export function branches(schema: object, root: object): { parts: unknown[]; choices: unknown[][] } {
  const { $ref, allOf, anyOf, oneOf } = schema as JsonObject;
  const referred = referredTo($ref, root);
  return {
    parts: [...(referred === undefined ? [] : [referred]), ...asList(allOf)],
    choices: [anyOf, oneOf].filter((list) => Array.isArray(list)),
  };
}
