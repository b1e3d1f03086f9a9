import { isObject, type JsonObject } from './json.js';

const ONE_SCHEMA = new Set(
  'items additionalItems additionalProperties contains propertyNames not if then else unevaluatedItems unevaluatedProperties'.split(
    ' ',
  ),
);
const SCHEMA_LISTS = new Set(['allOf', 'anyOf', 'oneOf', 'prefixItems']);
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas']);
/** Where null is a value. Elsewhere it is a serializer's way to leave a keyword out. */
const NULLABLE = new Set(['const', 'default']);

/** Applies `change` to a schema and to every schema in it, but never to data such as a default. */
export function mapSchemas(schema: unknown, change: (schema: JsonObject) => JsonObject): unknown {
  if (!isObject(schema)) return schema;
  const inner = (value: unknown) => mapSchemas(value, change);
  const entries = Object.entries(change(schema)).map(([keyword, value]) => {
    if (SCHEMA_LISTS.has(keyword) && Array.isArray(value)) return [keyword, value.map(inner)];
    if (SCHEMA_MAPS.has(keyword) && isObject(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, inner(each)]))];
    }
    return [keyword, ONE_SCHEMA.has(keyword) ? inner(value) : value];
  });
  return Object.fromEntries(entries);
}

function upgradeOne(old: JsonObject): JsonObject {
  const given = Object.entries(old).filter(([keyword, value]) => value !== null || NULLABLE.has(keyword));
  const { $schema: _dialect, $id: _base, id: _oldBase, additionalItems, ...schema } = Object.fromEntries(given);
  if (Array.isArray(schema.items)) {
    if (schema.items.length > 0) schema.prefixItems = schema.items;
    if (additionalItems === undefined) delete schema.items;
    else schema.items = additionalItems;
  }
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] !== 'boolean') continue;
    if (schema[flag] && bound in schema) {
      schema[flag] = schema[bound];
      delete schema[bound];
    } else delete schema[flag];
  }
  // Draft 3 marks a property as required in its own schema.
  const marked = Object.entries(Object(schema.properties)).filter(([, property]) => Object(property).required === true);
  const required = [...(Array.isArray(schema.required) ? schema.required : []), ...marked.map(([name]) => name)];
  if (required.length > 0) schema.required = [...new Set(required)];
  else delete schema.required;
  if (schema.type === 'any') delete schema.type;
  if (typeof schema.$ref === 'string') schema.$ref = schema.$ref.replace(/\/items\/(?=\d+(\/|$))/g, '/prefixItems/');
  return schema;
}

/** Rewrites what older drafts of JSON Schema say differently from draft 2020-12. */
export function upgradeSchema(schema: unknown): unknown {
  return mapSchemas(schema, upgradeOne);
}

export function referredTo(reference: string, root: JsonObject): unknown {
  const keys = reference.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.slice(1).reduce<unknown>((node, key) => Object(node)[key], root);
}

/** A reference to nothing, or to another document, then allows any value. */
export function withoutBrokenReferences(root: JsonObject): JsonObject {
  const resolves = (reference: unknown) =>
    typeof reference === 'string' && /^#(\/|$)/.test(reference) && referredTo(reference, root) !== undefined;
  return mapSchemas(root, ({ $ref, ...rest }) => (resolves($ref) ? { $ref, ...rest } : rest)) as JsonObject;
}
